"""The repos in a folder, each with a role proposed from its README."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from textwrap import shorten

from agentharness.changes.files import Files
from agentharness.notes.frontmatter import parse_note
from agentharness.team.clones import address_of, is_clone
from agentharness.team.manifest import AGENT, Project

_MOST_CHARACTERS = 160
_OPENING = 20_000
_ALERT = re.compile(r"(?m)^> *\[!\w+\].*\n(?:>.*\n)*")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?])\s|(?<=[。！？])")
# Markup of reStructuredText, a table, an address, or the lead-in to a list.
_NO_PROSE = re.compile(r"^(\.\.|==|\|)|://|:$")


def survey(files: Files, folder: Path) -> list[Project]:
    return [
        Project(name, address_of(folder / name), propose_role(files, folder / name))
        for name in files.entries(folder)
        if name.lower() != AGENT and not name.startswith(".") and is_clone(folder / name)
    ]


def propose_role(files: Files, repo: Path) -> str:
    """The first sentence of prose, past any title, logo, badges, alerts and rows of links."""
    names = [name for name in files.entries(repo) if re.fullmatch(r"(?i)readme(\.\w+)?", name)]
    names.sort(key=lambda name: not name.lower().endswith(".md"))
    note = parse_note((files.text(repo / names[0]) or "")[:_OPENING] if names else "")
    for paragraph in (note.string("description"), *_paragraphs(_ALERT.sub("", note.body))):
        sentence = _SENTENCE_END.split(" ".join(paragraph.split()))[0]
        if re.search(r"\w{2}", sentence) and not _NO_PROSE.search(sentence):
            short = shorten(sentence, _MOST_CHARACTERS, placeholder="…")
            return short if short != "…" else f"{sentence[:_MOST_CHARACTERS]}…"
    return ""


def _paragraphs(markdown: str) -> Iterator[str]:
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(markdown)
    for token, following in pairwise([*tokens, *tokens[:1]]):
        if token.type == "html_block":
            yield from re.findall(r"(?is)<(?:p|em|strong|b|h[34])\b[^>]*>([^<]+)</", token.content)
        elif token.type == "paragraph_open" and token.level <= 1:
            words, own_letters, in_link = "", 0, False
            for child in following.children or ():
                in_link = {"link_open": True, "link_close": False}.get(child.type, in_link)
                if child.type == "text":
                    words += child.content
                    own_letters += 0 if in_link else sum(map(str.isalpha, child.content))
                elif child.type == "code_inline":
                    words += f"`{child.content}`"
                elif child.type.endswith("break"):
                    words += " "
            if own_letters >= 5:
                yield words
