"""Reads down a column whose title names a credential: in Markdown, CSV or a program's output."""

import re

from agentharness.guard.patterns import Candidate, Secrets, compiled
from agentharness.guard.values import Evidence, fits_name, trimmed
from agentharness.guard.vocabulary import Kind, kind_of

_DELIMITERS = ("|", "│", "\t", ";", ",", "  ")


def in_column(candidate: Candidate) -> Secrets:
    text = candidate.text
    start = max(0, candidate.start - 400)
    start = text.rfind(b"\n", start, candidate.start) + 1 or start
    end = text.find(b"\n", candidate.start, start + 600)
    if end < 0:
        return
    header = text[start:end].decode("utf-8", "ignore")
    above = text[max(0, start - 400) : max(0, start - 1)].rpartition(b"\n")[2].decode("utf-8", "ignore")
    delimiter, kinds = _columns(above, header)
    lines_on, row = 0, header
    while any(kinds) and end < len(text):
        start, end, lines_on = end + 1, text.find(b"\n", end + 1) % (len(text) + 1), lines_on + 1
        above, row = row, text[start:end].decode("utf-8", "ignore")
        if delimiter not in row and (row or delimiter not in ",;") and not re.fullmatch(r"[-+=─┼├┤ ]+", row):
            return
        for kind, cell in zip(kinds, _cells(row, delimiter), strict=False):
            value = trimmed(re.split(r" \(| / (?=\S+$)", cell)[-1 if " / " in cell else 0].strip("*"))[0]
            if fits_name(kind, value, Evidence.STATED):
                yield lines_on, value
        # The next row of titles has a turn of its own. Reading on for each would take quadratic time.
        if any(_columns(above[-400:], row[:600])[1]) and compiled(candidate.rule.pattern).search(
            text, start, end
        ):
            return


def _columns(above: str, header: str) -> tuple[str, list[Kind | None]]:
    """The delimiter, and what each title names. No titles if the line is not a table's first."""
    delimiter = next((mark for mark in _DELIMITERS if mark in header.strip()), "")
    titles = _cells(header, delimiter) if delimiter else []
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
