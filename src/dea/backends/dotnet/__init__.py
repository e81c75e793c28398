"""The `netcoredbg` and `sharpdbg` backends, and all that they share of .NET."""
