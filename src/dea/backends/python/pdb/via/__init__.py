"""The server's half of the option `via`. `inside.relay` is the other."""
