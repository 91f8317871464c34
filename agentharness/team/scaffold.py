"""New repos from the shipped templates. The user's own templates are personal, so they are not read."""

import json
from pathlib import Path

from agentharness.changes.files import Files
from agentharness.changes.plan import Edit
from agentharness.harness.templates import fill_template
from agentharness.home import SKELETON, Home

_TEMPLATES = SKELETON / "templates"


def fill(home: Home, files: Files, template: str, /, **values: object) -> str:
    return fill_template(home, files, f"builtin/{template}", quoted=_quoted, **values)


def scaffold(home: Home, files: Files, folder: str, root: Path, /, **values: object) -> list[Edit]:
    """The files of a template folder that `root` lacks. `dot-` in a name stands for a dot."""
    edits = []
    for name, _ in files.walk(_TEMPLATES / folder):
        target = root / name.replace("dot-", ".").removesuffix(".j2")
        if not files.kind(target, follow=False):
            source = f"{folder}/{name}"
            is_template = name.endswith(".j2")
            text = fill(home, files, source, **values) if is_template else (_TEMPLATES / source).read_bytes()
            edits.append(files.write(target, text))
    return edits


def _quoted(value: str) -> str:
    """A JSON string is also a TOML string."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "")
