"""What comes before a session: which backends there are, and what is to be debugged."""
