"""Moving a file or folder, with the imports of it and in it."""
