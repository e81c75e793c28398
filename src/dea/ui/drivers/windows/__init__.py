"""UI Automation for the tree; Win32 for windows, input and pixels."""
