"""AT-SPI for the tree; X11 for windows, input and pixels."""
