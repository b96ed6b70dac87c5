"""What the places beyond the host share. Place plugins may import this package.

Such a place is reached through a helper: a small program over there that answers requests.
"""
