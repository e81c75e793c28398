"""Finds what a value is a copy of. `flow` has a rule for each kind of node, and the other modules serve those."""
