"""What joins two features, and the daemon's background loops."""
