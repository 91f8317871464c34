"""Reads down a column whose title names a credential: in Markdown, CSV or a program's output."""

import re

from agentharness.guard.patterns import Candidate, Secrets, compiled
from agentharness.guard.values import Evidence, fits_name, trimmed
from agentharness.guard.vocabulary import Kind, kind_of

_DELIMITERS = ("|", "│", "\t", ";", ",", "  ")
_LONGEST_HEADER = 2000


def in_column(candidate: Candidate) -> Secrets:
    """Each row is read for one row of titles only, or time would be quadratic."""
    text, mention = candidate.text, compiled(candidate.rule.pattern)
    reach = max(0, candidate.start - _LONGEST_HEADER)
    start = text.rfind(b"\n", reach, candidate.start) + 1
    first = start >= reach and mention.search(text, start, candidate.end)
    if not first or first.start() < candidate.start:
        return
    delimiter, kinds = _columns(text, start)
    lines_on, end = 0, text.find(b"\n", start, start + _LONGEST_HEADER)
    while any(kinds) and end < len(text):
        start, end, lines_on = end + 1, text.find(b"\n", end + 1) % (len(text) + 1), lines_on + 1
        row = text[start:end].decode("utf-8", "ignore")
        if delimiter not in row and (row or delimiter not in ",;") and not re.fullmatch(r"[-+=─┼├┤ ]+", row):
            return
        for kind, cell in zip(kinds, _cells(row, delimiter), strict=False):
            if kind:
                written = re.split(r" \(| / (?=\S+$)", cell)[-1 if " / " in cell else 0]
                if fits_name(kind, value := trimmed(written.strip("*"))[0], Evidence.STATED):
                    yield lines_on, value
        if mention.search(text, start, end) and any(_columns(text, start)[1]):
            return


def _columns(text: bytes, start: int) -> tuple[str, list[Kind | None]]:
    """The delimiter, and what each title names. No titles if the line is not a table's first."""
    header, ends, _ = text[start : start + _LONGEST_HEADER].decode("utf-8", "ignore").partition("\n")
    before = text[max(0, start - _LONGEST_HEADER) : max(0, start - 1)]
    above = before.rpartition(b"\n")[2].decode("utf-8", "ignore")
    delimiter = next((mark for mark in _DELIMITERS if mark in header.strip()), "")
    titles = _cells(header, delimiter) if delimiter and ends else []
    # A Markdown row may lack its last cells.
    least = 2 if above.startswith("|") else len(titles)
    if not titles or (len(_cells(above, delimiter)) >= least and re.search(r"\w|-\|", above)):
        return "", []
    # Code and sentences have commas too.
    if delimiter in ",;" and re.search(r"(?:,[^,]*){25}|[=(\[{]|^\W.*, |\w \w.*, |, .*\w \w|[.,;]$", header):
        return "", []
    return delimiter, [
        kind_of(title) if len(title) < 40 and len(title.split()) < 5 else None for title in titles
    ]


def _cells(row: str, delimiter: str) -> list[str]:
    parts = re.split(r" {2,}", row.strip()) if delimiter == "  " else row.split(delimiter)
    return [part.strip() for part in parts]
