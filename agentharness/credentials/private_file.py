"""JSON files of mode 600, kept out of the undo history so that a removed value is gone."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from agentharness.errors import HarnessError
from agentharness.home import Home

Entry = TypeVar("Entry")


def read_entries(home: Home, path: Path, parse: Callable[[Any], Entry]) -> dict[str, Entry]:
    try:
        return {name: parse(entry) for name, entry in json.loads(path.read_bytes())["secrets"].items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        hint = "move it away, then store each value again with `agentharness secret set NAME`"
        raise HarnessError(f"{home.show(path)} is damaged", hint) from None


def write_entries(path: Path, entries: dict[str, Any]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".agentharness-{path.name}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        json.dump({"format": 1, "secrets": entries}, file, indent=1, sort_keys=True)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
