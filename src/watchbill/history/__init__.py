"""The archive of past conversations, its search index, and what they cost."""
