"""The kinds of note: where each goes, and how a title becomes a file name."""

import os
import re
import time
import unicodedata
from collections.abc import Callable

from agentharness.changes.files import Files
from agentharness.config import Table
from agentharness.errors import UsageError
from agentharness.home import SKELETON, Home

TEMPLATE_ENDING = ".md.j2"
_MOST_CHARACTERS = 60
_MOST_BYTES = 180


def load_kinds(home: Home, files: Files) -> dict[str, str]:
    """Each kind's path pattern. A template of the user's own in templates/notes/ adds a kind."""
    kinds: dict[str, str] = Table.load(home, files, SKELETON / "kinds.toml").values
    for name in files.entries(home.harness / "templates/notes"):
        if name.endswith(TEMPLATE_ENDING) and slug(kind := name.removesuffix(TEMPLATE_ENDING)) == kind != "":
            kinds.setdefault(kind, f"{kind}/{{name}}.md")
    return kinds


def note_path(pattern: str, title: str) -> str:
    """Fills a pattern of kinds.toml."""
    if not slug(title) and "{token}" not in pattern:
        raise UsageError(f"the name {title!r} has no letter or digit", "give a name that has one")
    title = re.sub(r"(?i)\.md$", "", title)
    name = _only(title, lambda character: _is_word(character) or character in "._+")
    return pattern.format(
        name=name, slug=slug(title) or "note", date=time.strftime("%Y-%m-%d"), token=token()
    )


def slug(text: str) -> str:
    """Lower-case letters of any script, digits and single hyphens."""
    return _only(text.lower(), _is_word)


def token() -> str:
    return os.urandom(4).hex()


def timestamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _is_word(character: str) -> bool:
    # Marks count: Hindi and Thai write their vowels with them.
    return unicodedata.category(character)[0] in "LMN"


def _only(text: str, keep: Callable[[str], bool]) -> str:
    words = "".join(c if keep(c) else " " for c in unicodedata.normalize("NFC", text[:1000])).split()
    joined = "-".join(words).lstrip(".-")[:_MOST_CHARACTERS]
    return joined.encode()[:_MOST_BYTES].decode(errors="ignore").rstrip(".-")
