"""What is judged, and what stays admitted while the gate is blocked."""
