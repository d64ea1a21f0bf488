"""Agent Session Format: hash-linked entries, written and verified."""
