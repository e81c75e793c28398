"""What runs in the worker process: one driver for each platform, and what is written once on top of them."""
