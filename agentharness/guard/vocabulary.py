"""The word lists in `rules/words.toml`, and what the name of a setting says about its value."""

import re
from enum import Enum
from functools import cache, lru_cache

from agentharness.guard.patterns import read_table
from agentharness.guard.randomness import pieces

_LISTS = read_table("words")


class Kind(Enum):
    PASSWORD = "password_name"
    SECRET = "secret_name"
    # `key` and `auth` name many things that are no secret.
    WEAK = "weak_name"
    # Some service's key: `maps_key`.
    KEY = ""


@cache
def words(*names: str) -> re.Pattern[str]:
    """Matches any entry of the lists, the longest first."""
    return re.compile(
        "|".join(sorted((entry for name in names for entry in _LISTS[name].split()), key=len, reverse=True))
    )


def has_word(name: str, text: str) -> bool:
    return any(words(name).fullmatch(piece.lower()) for piece in pieces(text))


def last_word(text: str) -> str:
    return "".join(text.split()[-1:]).lower()


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """`DB_PASSWORD` names a password; `password_file` and `next_page_token` name no credential."""
    spelled = "_".join(pieces(name[-80:])).lower()
    found = [(match, kind) for kind in Kind if kind.value for match in words(kind.value).finditer(spelled)]
    if not found:
        return None
    match, kind = max(found, key=lambda pair: pair[0].end())
    before = spelled[: match.start()].strip("_").split("_")
    if has_word("about", spelled[match.end() :]) or has_word("harmless_kind", " ".join(before[-2:])):
        return None
    if kind is Kind.WEAK and before != [""] and match[0] in ("key", "auth"):
        return Kind.SECRET if name.isupper() else Kind.KEY
    return kind
