"""Turns the harness into each tool's own files."""
