"""Process mining: the law's events as an object-centric log, and what Declare says of it."""
