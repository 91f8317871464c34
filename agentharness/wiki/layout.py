"""Where the wiki's layers live, and the one figure that `brief` needs of them."""

import re

from agentharness.changes.files import Files
from agentharness.home import Home

# Relative to the harness.
KNOWLEDGE = "knowledge"
PAGES = f"{KNOWLEDGE}/wiki"
RAW = f"{KNOWLEDGE}/raw"
STATE = f"{KNOWLEDGE}/state"

REMOTE_STATE = "remote-state.json"
QUEUE = "sync-queue.json"
ACKS = "acknowledged.json"


def pending_count(home: Home, files: Files) -> int:
    """The queue states its length first, so that this need not parse it."""
    head = (files.read(home.harness / STATE / QUEUE) or b"")[:200]
    found = re.search(rb'"count":\s*(\d+)', head)
    return int(found[1]) if found else 0
