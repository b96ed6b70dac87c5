"""The law's actions, one module for each noun."""
