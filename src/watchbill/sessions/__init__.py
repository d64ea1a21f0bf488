"""Live sessions: their spool, state, store and terminals."""
