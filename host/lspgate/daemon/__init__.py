"""The long-lived process behind every transport."""
