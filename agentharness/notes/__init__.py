"""Markdown, front matter and links."""
