"""Cuts a note into passages: short, whole blocks where they fit, and never across a heading."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from agentharness.notes.markdown import Document

# A passage takes in further blocks up to the first length, and a block is cut past the second.
_USUAL_CHARACTERS = 900
_MOST_CHARACTERS = 2000


class Passage(NamedTuple):
    line: int
    end_line: int
    # From the outermost to the nearest.
    headings: tuple[str, ...]
    text: str

    @property
    def digest(self) -> int:
        """Of what is embedded: the nearest heading and the text."""
        content = "\n".join([*self.headings[-1:], self.text]).encode()
        return int.from_bytes(sha256(content).digest()[:8], signed=True)


def passages(document: Document) -> list[Passage]:
    """The first stands for the note when its name matches, so there is one, and front matter comes last."""
    found = []
    starts = set(document.block_lines)
    trail: dict[int, str] = {}
    first, open_heading = document.front_lines + 1, None
    for heading in [*document.headings, None]:
        last = heading.line - 1 if heading else len(document.lines)
        section = list(_packed(_blocks(document.lines, first, last, starts), tuple(trail.values())))
        if open_heading and not section and not (heading and heading.level > open_heading.level):
            line, text = open_heading.line, open_heading.text[:_MOST_CHARACTERS]
            section = [Passage(line, line, tuple(trail.values()), text)]
        found += section
        if heading:
            trail = {level: text for level, text in trail.items() if level < heading.level}
            trail[heading.level] = heading.text[:200]
            first, open_heading = heading.end_line + 1, heading
    properties = "\n".join(
        f"{key}: {text}" for key, value in document.front.fields.items() if (text := _flat(value))
    )
    if properties:
        found += [Passage(1, max(document.front_lines, 1), (), piece) for piece in _pieces(properties)]
    return found or [Passage(1, 1, (), "")]


def _blocks(lines: list[str], first: int, last: int, starts: set[int]) -> Iterator[tuple[int, str]]:
    edges = [number for number in range(first, last + 1) if number == first or number in starts]
    for start, end in zip(edges, [*edges[1:], last + 1], strict=False):
        block = [line.rstrip() for line in lines[start - 1 : end - 1]]
        if len(text := "\n".join(block)) <= _MOST_CHARACTERS:
            yield start, text
        else:
            yield from ((n, piece) for n, line in enumerate(block, start) for piece in _pieces(line))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _MOST_CHARACTERS:
        near, far = start + _USUAL_CHARACTERS, start + _MOST_CHARACTERS * 3 // 4
        cuts = (text.rfind(mark, near, far) + 1 for mark in ("\n", ". ", "。", " "))
        end = next(filter(None, cuts), far)
        yield text[start:end]
        start = end
    yield text[start:]


def _packed(blocks: Iterator[tuple[int, str]], headings: tuple[str, ...]) -> Iterator[Passage]:
    line, text = 0, ""
    for number, block in blocks:
        if text.strip() and len(text) + len(block) > _USUAL_CHARACTERS and block.strip():
            yield _trimmed(line, text, headings)
            text = ""
        line, text = (line, f"{text}\n{block}") if text else (number, block)
    if text.strip():
        yield _trimmed(line, text, headings)


def _trimmed(line: int, text: str, headings: tuple[str, ...]) -> Passage:
    line += len(text) - len(text.lstrip("\n"))
    text = text.strip("\n")
    return Passage(line, line + text.count("\n"), headings, text)


def _flat(value: Any) -> str:
    if isinstance(value, dict | list):
        return ", ".join(filter(None, map(_flat, value.values() if isinstance(value, dict) else value)))
    return "" if value is None else str(value).strip()
