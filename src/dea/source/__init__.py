"""The user's source files: reading them, naming places in them, and matching text against the user's patterns."""
