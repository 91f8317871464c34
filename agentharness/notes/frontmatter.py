"""Front matter, read as loosely as people write it."""

import re
from typing import Any, NamedTuple

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?:[ \t-].*)?$)*)", re.MULTILINE)


class Note(NamedTuple):
    fields: dict[str, Any]
    body: str
    # Why strict YAML rejects the front matter; the fields are then read one by one.
    complaint: str | None = None

    def string(self, key: str) -> str:
        value = self.fields.get(key)
        return "" if value is None else " ".join(str(value).split())

    def strings(self, key: str) -> tuple[str, ...]:
        """A list, also when it is written as `a, b`."""
        value = self.fields.get(key) or []
        items = value if isinstance(value, list) else str(value).strip("[]").split(",")
        return tuple(filter(None, (str(item).strip() for item in items)))


def parse_note(text: str) -> Note:
    """Takes text from `text.plain`. Keys come back in lower case."""
    block = _BLOCK.match(text)
    if not block:
        return Note({}, text)
    header, body = block[1] or "", text[block.end() :]
    fields, complaint = _load(header)
    if not isinstance(fields, dict):
        fields = {key: _loose_value(value) for key, value in _FIELD.findall(header)}
        if header.strip() and not fields:
            return Note({}, text)  # two horizontal rules with prose between them
    return Note({str(key).lower(): value for key, value in fields.items()}, body, complaint)


def _loose_value(value: str) -> Any:
    field, _ = _load(f"key: {value}")
    return field.get("key") if isinstance(field, dict) else " ".join(value.split())


def _load(source: str) -> tuple[Any, str | None]:
    import yaml

    try:
        return yaml.load(source, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        return None, str(getattr(error, "problem", error))
