from dea.testing.processes import family_of, survivors

__all__ = ["family_of", "survivors"]
