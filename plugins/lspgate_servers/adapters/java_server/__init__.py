"""Stands before jdtls, which then answers pulls and leaves the project's folders alone.

Its own import of Maven and Gradle builds writes into them, and needs the network. So the build is
read here, and jdtls is given plain Eclipse projects in a cache, which link to the sources.
"""
