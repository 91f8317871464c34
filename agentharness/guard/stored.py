"""Recognises the values stored with `secret set`, by keyed hashes and without the keyring."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agentharness.credentials.private_file import read_entries, write_entries
from agentharness.guard.layers import normal
from agentharness.home import Home

# Whoever reads the file can test guesses against it, so weaker values get no mark.
_LEAST_BITS = 60
_SKETCH_BYTES = 14


class Mark(NamedTuple):
    key: str
    length: int
    # One keyed bit for each of the last bytes: `find` then skips all but one place in 16,384.
    sketch: str
    digest: str

    @classmethod
    def of(cls, value: str) -> "Mark":
        data = normal(value.strip().replace("\r\n", "\n")).encode("utf-8", "replace")
        key = os.urandom(32).hex()
        return cls(key, len(data), _sketch(key, data[-_SKETCH_BYTES:]).decode(), _digest(key, data))

    def offsets(self, text: bytes) -> Iterator[int]:
        bits, sketch, lead = _sketch(self.key, text), self.sketch.encode(), self.length - len(self.sketch)
        start = -1
        while (start := bits.find(sketch, start + 1 + lead) - lead) >= 0:
            if _digest(self.key, text[start : start + self.length]) == self.digest:
                yield start


def is_strong(value: str) -> bool:
    from agentharness.guard.randomness import bits

    return bits(value) >= _LEAST_BITS


def load_marks(home: Home) -> dict[str, Mark]:
    return read_entries(home, _marks_file(home), Mark._make)


def set_mark(home: Home, name: str, value: str) -> None:
    """A weak or empty value only takes the old mark away."""
    marks = load_marks(home)
    marks.pop(name, None)
    write_entries(_marks_file(home), marks | {name: Mark.of(value)} if is_strong(value) else marks)


def _marks_file(home: Home) -> Path:
    return home.state / "secret-marks.json"


def _sketch(key: str, data: bytes) -> bytes:
    return data.translate(f"{int(key, 16):0256b}".encode())


def _digest(key: str, data: bytes) -> str:
    from hashlib import blake2b

    return blake2b(data, key=key.encode(), digest_size=16).hexdigest()
