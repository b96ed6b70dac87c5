"""The thin side of the socket. It uses the standard library alone, and as little as it can.

`json` and `socket` bring `re` and `enum`, which would double the cost of every hook. So the usual
path takes their C halves, `_json` and `_socket`, and imports all else where it is needed.
"""
