"""The long-lived process behind every front door."""
