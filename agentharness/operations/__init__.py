"""What a user asks for, one file each, composed from the features."""
