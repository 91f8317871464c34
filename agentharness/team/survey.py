"""The repos in a folder, each with a role proposed from its README."""

import os
import re
from pathlib import Path
from textwrap import shorten

from agentharness.changes.files import Files
from agentharness.git import without_credentials
from agentharness.notes.frontmatter import parse_note
from agentharness.team.clones import is_clone, remotes
from agentharness.team.manifest import AGENT, Project

_MOST_CHARACTERS = 160
_OPENING = 20_000


def survey(files: Files, folder: Path) -> list[Project]:
    return [
        Project(name, _address(folder / name), propose_role(files, folder / name))
        for name in files.entries(folder)
        if name.lower() != AGENT and not name.startswith(".") and is_clone(folder / name)
    ]


def _address(repo: Path) -> str:
    url = without_credentials(next(iter(remotes(repo)), ""))
    return os.path.normpath(repo / url) if url.startswith(".") else url


def propose_role(files: Files, repo: Path) -> str:
    """The first sentence of prose, past any title, logo, badges and rows of links."""
    from markdown_it import MarkdownIt

    names = [name for name in files.entries(repo) if re.fullmatch(r"(?i)readme(\.\w+)?", name)]
    names.sort(key=lambda name: not name.lower().endswith(".md"))
    note = parse_note((files.text(repo / names[0]) or "")[:_OPENING] if names else "")
    tokens = MarkdownIt().parse(note.body)
    paragraphs = [note.string("description")]
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "html_block":
            paragraphs += re.findall(r"(?is)<(?:p|em|strong|b|h[34])\b[^>]*>([^<]+)</", token.content)
        elif before and before.type == "paragraph_open" and before.level <= 1:
            words, unlinked, depth = "", "", 0
            for child in token.children or ():
                depth += {"link_open": 1, "link_close": -1}.get(child.type, 0)
                text = {"text": child.content, "code_inline": f"`{child.content}`"}.get(child.type, "")
                words += " " if child.type.endswith("break") else text
                unlinked += "" if depth else text
            paragraphs += [words] if sum(map(str.isalpha, unlinked)) >= 5 else []
    for paragraph in paragraphs:
        # Not a directive of reStructuredText, a table or an alert.
        if re.search(r"\w{2}", paragraph) and not paragraph.lstrip().startswith(("..", "|", "[!", "==")):
            sentence = re.split(r"(?<=[^\W\d]{3}[.!?])\s|(?<=[。！？])", " ".join(paragraph.split()))[0]
            short = shorten(sentence, _MOST_CHARACTERS, placeholder="…")
            return short if short != "…" else f"{sentence[:_MOST_CHARACTERS]}…"
    return ""
