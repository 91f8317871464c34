"""What each AI tool expects."""
