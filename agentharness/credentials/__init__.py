"""Where the value of a named secret lives."""
