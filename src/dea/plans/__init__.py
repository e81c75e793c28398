"""Plans: ordinary tool calls with expectations, run through a dispatcher that they are given."""
