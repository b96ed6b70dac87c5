"""Installs packages of conda-forge. It runs on the place, and py-rattler may crash it."""
