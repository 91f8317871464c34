"""What the user wrote, as typed values."""
