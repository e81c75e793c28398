"""From what a session has to say to one line of JSON within the token budget. No processes, no clock."""
