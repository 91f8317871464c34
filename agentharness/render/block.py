"""Our part of a dispatcher, between two marker comments."""

import re
from typing import NamedTuple

from agentharness.errors import RefusedError
from agentharness.render.ledger import digest
from agentharness.text import decode

# Hermes drops a file over some words in a comment, and Gemini over an at sign, so these stay plain.
BEGIN = "<!-- agentharness:begin (rendered from ~/.agents: make changes there) -->"
_MARKER = re.compile(r"<!-- agentharness:(begin|end)\b ?(\w*)[^\r\n]*?-->[ \t]*(?:\r\n|\n|\r|\Z)")


class Parts(NamedTuple):
    """A dispatcher's text. What is outside the block keeps its line ends; the block's are `\\n`."""

    before: str
    # None if the file has no block.
    block: str | None
    after: str
    # The digest in the end marker, by which a block is known to be unedited even without a ledger.
    seal: str
    newline: str

    @classmethod
    def of(cls, data: bytes | None, source: str) -> "Parts":
        text = decode(data or b"")
        newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
        markers = [m for m in _MARKER.finditer(text) if text[m.start() - 1 : m.start()] in "\r\n"]
        if not markers:
            return cls(text, None, "", "", newline)
        if [found[1] for found in markers] != ["begin", "end"]:
            raise RefusedError(
                f"{source} should have one `agentharness:begin` line, then one `agentharness:end` line",
                "put the missing line back, or delete the markers and what is between them",
            )
        begin, end = markers
        block = text[begin.end() : end.start()].replace("\r\n", "\n").replace("\r", "\n")
        return cls(text[: begin.start()], block, text[end.end() :], end[2], newline)

    @property
    def outside(self) -> str:
        return self.before + self.after

    @property
    def edited(self) -> bool:
        return self.block is not None and seal_of(self.block) != self.seal

    def holds(self, text: str) -> bool:
        return self.block is not None and seal_of(self.block) == seal_of(text) == self.seal

    def around(self, text: str) -> str:
        """The whole file with this text as its block."""
        block = f"{BEGIN}\n{text}<!-- agentharness:end {seal_of(text)} -->\n"
        return self.before + block.replace("\n", self.newline) + self.after


def seal_of(text: str) -> str:
    """Editors trim lines and formatters add blank ones: neither is an edit."""
    return digest("\n".join(filter(None, (line.rstrip() for line in text.split("\n")))))[:8]


def without_block(text: str) -> str:
    """A dispatcher may be a link to a rule, and that rule's text must not take in the block."""
    return re.sub(rf"(?ms)^{re.escape(BEGIN)}$.*?^<!-- agentharness:end \w+ -->$", "", text)


def defused(text: str) -> str:
    """Text that quotes a marker must not end the block."""
    return re.sub(r"(?m)^(?=<!-- agentharness:)", " ", text)
