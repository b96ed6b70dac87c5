"""The built-in pack, which catches the shortcuts that agents take."""
