from dea.testing.client import join, serve

__all__ = ["join", "serve"]
