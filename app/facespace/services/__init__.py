"""What the service does. Each function owns its transaction."""
