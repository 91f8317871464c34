"""Copies of what the user wrote and an operation replaces. Unlike the undo history, they are never pruned."""

from pathlib import Path

from agentharness.changes.files import Files
from agentharness.changes.plan import Plan
from agentharness.home import Home
from agentharness.text import digest


def plan_copy(home: Home, files: Files, path: Path, reason: str) -> Plan:
    data = files.read(path) or b""
    copy = home.state / "kept" / digest(data) / path.name
    note = f"{reason}. The file as it was is kept at {home.show(copy)}"
    return Plan([files.write(copy, data, mode=0o600)], notes=[note])
