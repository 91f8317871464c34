"""What the guard found, and how it is shown without the value."""

from typing import NamedTuple


class Finding(NamedTuple):
    # From the home; absolute if it lies elsewhere; or a label such as `commit message`.
    path: str
    # 0 if the secret is in the name itself.
    line: int
    rule: str
    title: str
    value: str
    # The name to store the value under.
    variable: str = ""
    # Set by whoever found it in history.
    commit: str = ""
    # The path with any secret in it masked.
    safe_path: str = ""

    def __repr__(self) -> str:
        return f"Finding({self})"

    def __str__(self) -> str:
        place = self.place if self.line else f"{self.place} (in the name)"
        return "  ".join(filter(None, [self.commit[:8], place, self.title]))

    @property
    def is_in_label(self) -> bool:
        return " " in self.path and "/" not in self.path

    @property
    def place(self) -> str:
        path = self.shown_path if self.is_in_label or self.path.startswith("/") else f"~/{self.shown_path}"
        return f"{path}:{self.line}" if self.line else path

    @property
    def shown_path(self) -> str:
        return self.safe_path or self.path

    def as_json(self) -> dict[str, object]:
        fields = {"path": self.shown_path, "line": self.line, "rule": self.rule, "title": self.title}
        return fields | {"commit": self.commit} if self.commit else fields
