"""ringtest: a caller simulator for voice agents. What this module exports is public; all below it is private."""

__version__ = "0.1.0"

__all__ = ["__version__"]
