"""The one way to disk."""
