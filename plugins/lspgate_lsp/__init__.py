"""Language servers: their catalog and lifetime, and the six tools."""
