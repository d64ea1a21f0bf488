"""Checks, on the scripted model, each fact about Claude Code that Watchbill relies on."""
