"""Create, join, update and check a team's harness."""
