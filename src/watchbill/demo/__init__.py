"""The whole product on the scripted model, in a scratch home, for a visitor with no account."""
