"""LSIF 0.6 from live language servers.

`reading` asks the servers about one file, `index` writes what they said and remembers the little
that links need, `links` joins the files once all are known, and `dump` drives the three.
"""
