"""A conversation as one page that runs nothing and fetches nothing."""
