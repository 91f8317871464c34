"""The map of projects in a team's AGENTS.md."""

import re
import zlib
from pathlib import Path

from agentharness.changes.files import Files
from agentharness.changes.plan import Edit
from agentharness.errors import RefusedError
from agentharness.home import Home
from agentharness.team.manifest import MANIFEST, Team
from agentharness.text import decode, encode_like

_BEGIN = f"<!-- map: rendered from {MANIFEST}, sum {{}} -->"
_END = "<!-- map: end -->"
_MARKER = re.compile(r"<!-- map: (rendered|end)")
_BLOCK = re.compile(r"<!-- map: rendered from \S+ sum (\w*) -->(.*?)<!-- map: end -->", re.DOTALL)


def mapped_paths(files: Files, path: Path) -> list[str]:
    block = _BLOCK.search(files.text(path) or "")
    return re.findall(r"(?m)^[-*] +`(\.\./[^`]+)`", block[2]) if block else []


def is_edited(files: Files, path: Path) -> bool:
    block = _BLOCK.search(files.text(path) or "")
    return bool(block and _sum(block[2]) != block[1])


def write_map(home: Home, files: Files, path: Path, team: Team) -> Edit:
    original = files.read(path) or b""
    text = decode(original)
    # With a marker gone, the team's rules could be taken for part of the map.
    found = _BLOCK.search(text)
    if _MARKER.findall(text) != (["rendered", "end"] if found else []):
        raise RefusedError(
            f"{home.show(path)} should have one `map: rendered` line, then one `map: end` line",
            "put the missing line back, or delete the markers and what is between them",
        )
    wanted = "".join(f"- `../{p.name}`{': ' if p.role else ''}{_inert(p.role)}\n" for p in team.projects)
    block = f"{_BEGIN.format(_sum(wanted))}\n\n{wanted}\n{_END}"
    newline = "\r\n" if "\r\n" in text else "\n"
    if not found:
        text += f"\n{block}\n".replace("\n", newline)
    elif found[2].split() != wanted.split():
        text = text[: found.start()] + block.replace("\n", newline) + text[found.end() :]
    return files.write(path, encode_like(text, original))


def _sum(text: str) -> str:
    """Tells a hand edit from a stale map in any clone. A formatter's blank lines do not count."""
    return f"{zlib.crc32(' '.join(text.split()).encode('utf-8', 'replace')):08x}"


def _inert(role: str) -> str:
    """Claude and Gemini take a bare `@word` for an import, and a comment could end the block."""
    role = re.sub(r"`[^`]*`|(?<!\w)(@[^\s`]+)", lambda found: f"`{found[1]}`" if found[1] else found[0], role)
    return role.replace("<!--", "&lt;!--")
