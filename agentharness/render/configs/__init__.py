"""Reading a tool's config, and changing single keys in it."""
