"""Makes the user's Markdown fit to hand to a model."""

import re
from collections.abc import Callable

from agentharness.errors import RefusedError

# Patterns are left to `re`'s cache, as `brief` imports this file and rarely needs them.
_FENCE = (
    r"^[ \t]*(?P<fence>(?P<mark>[`~])(?>(?P=mark){2,}))[^`\n]*\n"
    r"(?s:.*?)(?:^[ \t]*(?P=fence)(?P=mark)*[ \t]*$|\Z)"
)
_SPAN = r"(?<!`)(?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`)"
_COMMENT = r"(?P<comment>^[ \t]*<!--(?>(?s:(?!<!--|-->).)*)-->[ \t]*(?:\n|\Z)|<!--(?>(?s:(?!<!--|-->).)*)-->)"
_GAP = "\0"


def without_placeholders(text: str) -> str:
    """Drops comments, the labels and bullets that held only a comment, and headings left with nothing."""
    if "<!--" not in text:
        return text.strip()
    marked = re.sub(f"(?m){_FENCE}|{_SPAN}|{_COMMENT}", _mark_comment, text.replace(_GAP, ""))
    marked = re.sub(rf"(?m)^[ \t]*(?:[-*+]|\d+\.)(?: [^:\n]{{1,40}}:\**)?[ \t]*{_GAP}[ \t]*$", _GAP, marked)
    kept: list[str] = []
    # The level of the heading under which text comes next; read from the end, so that parents are seen last.
    filled_below, emptied = 0, False
    for line in reversed(re.findall(f"(?m)({_FENCE}|^.*$)", marked)):
        line = line[0]
        bare = line.replace(_GAP, "")
        level = len(heading[1]) if (heading := re.match(r"(#{1,6})\s", bare)) else 0
        if level and filled_below <= level and emptied:
            continue
        if bare.strip():
            filled_below, emptied = level or 7, False
            kept.append(bare.rstrip() if _GAP in line else bare)
        elif _GAP in line:
            emptied = True
        elif kept and kept[-1]:
            kept.append("")
    return "\n".join(reversed(kept)).strip()


def in_prose(text: str, change: Callable[[str], str]) -> str:
    """The text with `change` applied to all that is not code."""
    parts, done = [], 0
    for code in re.finditer(f"(?m){_FENCE}|{_SPAN}", text):
        parts += [change(text[done : code.start()]), code[0]]
        done = code.end()
    return "".join(parts) + change(text[done:])


def conflict_line(text: str) -> int | None:
    """Where git's conflict markers start. Inside a code fence they are taken for an example."""
    if "<<<<<<<" not in text:
        return None
    for found in re.finditer(f"(?m){_FENCE}|(?P<start>^<{{7}}(?: |$))", text):
        if found["start"] and re.search(r"(?ms)^={7}$.*^>{7}(?: |$)", text[found.end() :]):
            return text.count("\n", 0, found.start()) + 1
    return None


def refuse_conflict(text: str, source: str) -> None:
    if line := conflict_line(text):
        raise RefusedError(
            f"{source}:{line} holds git's conflict markers, so the tools keep their earlier text",
            "choose a side and remove the markers, then run `agentharness render`",
        )


def _mark_comment(found: re.Match[str]) -> str:
    if not found["comment"]:
        return found[0]
    return f"{_GAP}\n" if found[0].endswith("\n") else _GAP
