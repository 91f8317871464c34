"""The rules in `rules/`, and the places in a text that they point at."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

# RE2 is linear for one match, but each search may read to the end. A window bounds that.
_WINDOW = 16_384
_OVERLAP = 2048


# What a judge finds: each secret, after the number of lines by which it lies below the candidate.
Secrets = Iterator[tuple[int, str]]


class Rule(NamedTuple):
    id: str
    title: str
    # The function in `judges` that decides whether a match is a secret.
    judge: str
    # Must match for the rule to be tried. The pattern is compiled only then.
    trigger: str
    pattern: str


class Candidate(NamedTuple):
    rule: Rule
    text: bytes
    start: int
    end: int
    # The pattern's groups. A pattern with alternatives numbers them: value, value2.
    value: str = ""
    name: str = ""
    user: str = ""

    @property
    def before(self) -> str:
        """The last of the line up to the name, or up to the value if the rule has no name."""
        line = self.text[max(0, self.start - 120) : self.start].rpartition(b"\n")[2].decode("utf-8", "ignore")
        return line.rpartition(self.name)[0] if self.name and self.value else line

    @property
    def above(self) -> list[str]:
        """The few lines before, less blank ones and code fences, and then this line up to the value."""
        text = self.text[max(0, self.start - 300) : self.start].decode("utf-8", "ignore")
        *lines, own = text.rpartition("\0")[2].split("\n")
        return [*(line for line in lines if re.search(r"\w", line) and "```" not in line), own]

    @property
    def after(self) -> str:
        return self.text[self.end : self.end + 400].decode("utf-8", "ignore")


@cache
def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "rules" / f"{name}.toml").read_text("utf-8"))


class RuleSet:
    """The rules of one file. One automaton for all the files would have too many states to be quick."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules
        self._triggers = re2.Set.SearchSet(_options())
        for rule in self.rules:
            self._triggers.Add(f"(?m){rule.trigger}")
        # RE2 answers a failure as it answers no match, so one trigger matches every text.
        self._triggers.Add("^")
        self._triggers.Compile()

    def candidates(self, text: bytes) -> Iterator[Candidate]:
        for start in range(0, len(text), _WINDOW):
            end = start + _WINDOW
            if _only_repeats(text, start, end):
                continue
            *triggered, _always = sorted(self._triggers.Match(text[start : end + _OVERLAP]))
            for index in triggered:
                yield from _matches(self.rules[index], text, start, end)


def _only_repeats(text: bytes, start: int, end: int) -> bool:
    """Whether a window, margins included, goes on with a short stretch that has been read already."""
    first, last = start - _OVERLAP, end + _OVERLAP
    if first < 0 or last > len(text):
        return False
    earlier = text.rfind(text[start : start + 256], start - _OVERLAP // 2, start + 255)
    period = start - earlier
    return earlier >= 0 and text[first:last] == text[first - period : last - period]


def _matches(rule: Rule, text: bytes, position: int, end: int) -> Iterator[Candidate]:
    expression, names = compiled(rule.pattern), _groups(rule.pattern)
    while position < end and (found := expression.search(text, position, end + _OVERLAP)):
        if found.start() >= end:
            return
        spans = {name: span for index, name in names if (span := found.span(index))[0] >= 0}
        start, stop = spans.get("value", found.span())
        groups = {name: text[a:b].decode("utf-8", "ignore") for name, (a, b) in spans.items()}
        yield Candidate(rule, text, start, stop, **groups)
        # A value may hold the next name, as in `auth: token=…`.
        position = max(
            position + 1, start if "name" in spans and "value" in spans and stop - start < 400 else stop
        )


def read_rules(name: str) -> list[Rule]:
    return [_rule(rule_id, entry) for rule_id, entry in read_table(name).items()]


def _rule(rule_id: str, entry: dict[str, str]) -> Rule:
    if shape := entry.get("shape"):
        pattern = rf"(?:\b|_)(?P<value>{_expanded(shape)})"
        # Counting is what makes an automaton large.
        return Rule(rule_id, entry["title"], "token", re.sub(r"\{\d\d+(,\d*)?\}", "+", pattern), pattern)
    pattern = _expanded(entry["pattern"])
    return Rule(rule_id, entry["title"], entry["judge"], _expanded(entry.get("trigger", pattern)), pattern)


def _expanded(pattern: str) -> str:
    joined = "".join(line.strip() for line in pattern.splitlines())
    return re.sub(r"<<(\w+)>>", lambda part: _expanded(read_table("parts")[part[1]]), joined)


@cache
def compiled(pattern: str, *, lines: bool = True) -> Any:
    """For UTF-8 bytes. With `lines`, ^ and $ match at each line."""
    return re2.compile((f"(?m){pattern}" if lines else pattern).encode(), _options())


@cache
def _groups(pattern: str) -> list[tuple[int, str]]:
    return [
        (index, name.decode().rstrip("0123456789")) for name, index in compiled(pattern).groupindex.items()
    ]


def _options() -> Any:
    options = re2.Options()
    options.max_mem = 32 << 20
    options.log_errors = False
    return options
