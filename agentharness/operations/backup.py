"""Snapshots of the harness and the repo, taken with restic."""

import json

from agentharness.home import Home

_RECORD = "backup.json"


def last_backup(home: Home) -> float | None:
    """When this machine last took a whole snapshot, in seconds since the epoch."""
    try:
        return float(json.loads((home.state / _RECORD).read_bytes())["time"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
