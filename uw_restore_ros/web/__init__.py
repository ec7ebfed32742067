"""The pilot's page and its server."""
