"""`lspgate hook AGENT`: a payload comes in, the gate and after-edit are asked, a reply goes out."""
