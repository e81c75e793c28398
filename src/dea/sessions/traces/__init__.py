"""What capture breakpoints record, and the questions that can be asked of it."""
