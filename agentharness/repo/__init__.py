"""The bare repo: git stores and transports, we read and write the files."""
