"""Add, update, remove and list skills."""
