"""Real sessions under random work, browser reconnects and daemon kills, for minutes on end."""
