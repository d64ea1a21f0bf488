"""A control room for Claude Code."""
