"""A team's shared harness."""
