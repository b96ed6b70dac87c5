"""The sandbox place: bubblewrap and containers."""
