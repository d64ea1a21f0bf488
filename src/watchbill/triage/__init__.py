"""Public issues to backlog entries, with no model that holds tools in between."""
