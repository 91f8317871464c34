"""New repos from the shipped templates. The user's own templates are personal, so they are not read."""

import json
from pathlib import Path

from agentharness.changes.files import Files
from agentharness.changes.plan import Edit
from agentharness.home import SKELETON

_TEMPLATES = SKELETON / "templates"


def fill(template: str, /, **values: object) -> str:
    from jinja2 import Environment, StrictUndefined

    jinja = Environment(undefined=StrictUndefined, keep_trailing_newline=True, trim_blocks=True)
    # A JSON string is also a TOML string.
    jinja.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False).replace("\x7f", "")
    return jinja.from_string((_TEMPLATES / template).read_text("utf-8")).render(values)


def scaffold(files: Files, folder: str, root: Path, /, **values: object) -> list[Edit]:
    """The files of a template folder that `root` lacks. `dot-` in a name stands for a dot."""
    edits = []
    for name, _ in files.walk(_TEMPLATES / folder):
        target = root / name.replace("dot-", ".").removesuffix(".j2")
        if not files.kind(target, follow=False):
            source = f"{folder}/{name}"
            text = fill(source, **values) if name.endswith(".j2") else (_TEMPLATES / source).read_bytes()
            edits.append(files.write(target, text))
    return edits
