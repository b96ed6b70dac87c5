"""What is in a tree, and what has changed in it.

These modules also run in containers and on computers, sent as text to whatever Python is there.
So they import only each other and the standard library of Python 3.8.
"""
