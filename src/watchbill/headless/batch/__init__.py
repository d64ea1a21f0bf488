"""Many independent jobs, each one turn of a chat of its own."""
