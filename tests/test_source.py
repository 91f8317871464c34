import re

from tests.machine import CHECKOUT


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, and so on Debian 12, Python silently mismatches `(?:x)*+`. `(?>(?:x)*)` is right."""
    possessive = re.compile(r"(?<![\\(])\)([*+?]|\{+[\d,]+\}+)\+")
    sources = [path for path in (CHECKOUT / "agentharness").rglob("*") if path.suffix in (".py", ".toml")]

    assert possessive.search("(?:ab){2,}+")
    assert [path.name for path in sources if possessive.search(path.read_text())] == []
