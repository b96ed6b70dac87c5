"""Language servers: their catalog and lifetime, the six tools, and after-edit."""
