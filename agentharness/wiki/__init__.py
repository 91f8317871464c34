"""Tracks which sources the wiki has compiled."""
