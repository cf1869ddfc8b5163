"""One module a resource: its request and reply shapes, then its routes."""
