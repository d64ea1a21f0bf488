"""One home each for tmux, git, processes, SQLite, files and configuration."""
