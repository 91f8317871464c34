"""Move what the tools already hold into the harness."""
