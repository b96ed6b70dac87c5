"""What an edit broke: which files changed, whose change it was, and which findings are new."""
