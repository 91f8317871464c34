"""Handoffs and claims between agents."""
