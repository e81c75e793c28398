"""Scripts that run as processes of their own. They import next to nothing, so as to start in milliseconds."""
