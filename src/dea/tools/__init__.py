"""The tools: their arguments, their handlers and one dispatcher. Knows no transport."""
