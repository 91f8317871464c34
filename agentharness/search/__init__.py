"""Finds passages in a folder of Markdown."""
