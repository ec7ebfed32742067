"""`uw-restore live`."""
