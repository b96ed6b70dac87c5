"""Programs that make a server of a checker. Each runs inside that checker, on the place.

So an adapter imports nothing of lspgate, and keeps to what old versions of Python can run.
"""
