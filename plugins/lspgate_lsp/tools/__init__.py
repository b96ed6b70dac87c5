"""The six tools and their commands."""
