"""The secret scanner."""
