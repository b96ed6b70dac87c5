"""What Windows does its own way. Each module stands in for its namesake one folder up."""
