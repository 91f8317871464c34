"""The few lines of a passage that best show why it was found."""

import re

from agentharness.search.terms import terms

_CHARACTERS = 230
_LEAD = 40


def excerpt(text: str, query: str) -> str:
    flat = " ".join(text.split())
    if len(flat) <= _CHARACTERS:
        return flat
    wanted = set(terms(query).split())
    places = [
        (word.start(), found)
        for word in re.finditer(r"[^\s，。、]{1,24}", flat)
        if (found := wanted.intersection(terms(word[0]).split()))
    ]

    def worth(start: int) -> int:
        near = (found for place, found in places if start <= place < start + _CHARACTERS - 2 * _LEAD)
        return sum(map(len, set().union(*near)))

    best = max((place for place, _ in places), key=worth, default=0)
    start = min(max(best - _LEAD, 0), len(flat) - _CHARACTERS)
    if start:
        start = flat.find(" ", start - 1, max(best, start + 20)) + 1 or start
    end = start + _CHARACTERS
    if end < len(flat):
        end = max(flat.rfind(" ", end - 20, end), 0) or end
    return f"{'…' * (start > 0)}{flat[start:end]}{'…' * (end < len(flat))}"
