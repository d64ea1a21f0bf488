"""Conversations in other formats, and redaction."""
