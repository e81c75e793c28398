"""What the tests drive dea with."""
