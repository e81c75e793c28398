"""What the debuggers of compiled programs share."""
