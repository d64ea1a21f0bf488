"""Neutral types, which every other package speaks."""
