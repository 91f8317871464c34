"""Reads down a column whose title names a credential: in Markdown, CSV or a program's output."""

import re

from agentharness.guard.patterns import Candidate, Secrets
from agentharness.guard.values import Evidence, fits_name, trimmed
from agentharness.guard.vocabulary import kind_of

_DELIMITERS = ("|", "│", "\t", ";", ",", "  ")
# Rows may be ragged.
_ENOUGH_CELLS = 4


def in_column(candidate: Candidate) -> Secrets:
    text = candidate.text
    start = max(0, candidate.start - 400)
    start = text.rfind(b"\n", start, candidate.start) + 1 or start
    end = text.find(b"\n", candidate.start, start + 600)
    if end < 0:
        return
    header = text[start:end].decode("utf-8", "ignore")
    delimiter = next((mark for mark in _DELIMITERS if mark in header.strip()), "")
    above = text[max(0, start - 400) : max(0, start - 1)].rpartition(b"\n")[2].decode("utf-8", "ignore")
    titles = _cells(header, delimiter) if delimiter else []
    # Only a table's first row holds titles.
    if not titles or (
        len(_cells(above, delimiter)) >= min(len(titles), _ENOUGH_CELLS) and re.search(r"\w|-\|", above)
    ):
        return
    # Code and sentences have commas too.
    if delimiter in ",;" and re.search(r"(?:,[^,]*){25}|[=(\[{]|^\W.*, |\w \w.*, |, .*\w \w|[.,;]$", header):
        return
    kinds = [kind_of(title) if len(title) < 40 and len(title.split()) < 5 else None for title in titles]
    lines_on = 0
    while any(kinds) and end < len(text):
        start, end, lines_on = end + 1, text.find(b"\n", end + 1) % (len(text) + 1), lines_on + 1
        row = text[start:end].decode("utf-8", "ignore")
        if delimiter not in row and (row or delimiter not in ",;") and not re.fullmatch(r"[-+=─┼├┤ ]+", row):
            return
        for kind, cell in zip(kinds, _cells(row, delimiter), strict=False):
            value = trimmed(re.split(r" \(| / (?=\S+$)", cell)[-1 if " / " in cell else 0].strip("*"))[0]
            if fits_name(kind, value, Evidence.STATED):
                yield lines_on, value


def _cells(row: str, delimiter: str) -> list[str]:
    parts = re.split(r" {2,}", row.strip()) if delimiter == "  " else row.split(delimiter)
    return [part.strip() for part in parts]
