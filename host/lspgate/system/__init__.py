"""Every call that depends on the host's operating system. It imports no other part of lspgate.

The `lspgate` command loads `sockets`, `streams` and `daemons` for each hook, so those three import
at their top only what Python has loaded anyway. `windows/` has that system's side of them.
"""
