"""The guard: finds the secrets in a file, a name or a message."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from agentharness.changes.files import Files
from agentharness.errors import RefusedError
from agentharness.guard.allowed import FalseAlarms
from agentharness.guard.finding import Finding
from agentharness.guard.layers import Layer, layers
from agentharness.guard.patterns import RuleSet
from agentharness.guard.stored import Mark, load_marks
from agentharness.home import Home
from agentharness.text import count, first_few

__all__ = ["Finding", "Guard", "SecretsFoundError"]

RULE_FILES = ("tokens", "settings", "commands", "prose")


class SecretsFoundError(RefusedError):
    def __init__(self, action: str, findings: Sequence[Finding]) -> None:
        self.findings = list(findings)
        message = f"{action} refused: {count(len(findings), 'secret')} found"
        super().__init__(message, next_step(findings), first_few([str(finding) for finding in findings], 20))


class Guard:
    def __init__(self, marks: Mapping[str, Mark], false_alarms: FalseAlarms) -> None:
        self._marks = marks
        self._false_alarms = false_alarms

    @classmethod
    def load(cls, home: Home, files: Files, folder: Path | None = None) -> "Guard":
        """`folder` holds the false alarms, if they are not the harness's own."""
        return cls(load_marks(home), FalseAlarms(home, files, folder))

    def scan(self, name: str, data: bytes) -> list[Finding]:
        """`name` is a path from the home, or a label such as `commit message`. It is scanned too."""
        in_name = [f._replace(line=0) for f in self._find(name, name.encode("utf-8", "replace"))]
        safe_path = name
        for finding in in_name:
            safe_path = safe_path.replace(finding.value, "…") if finding.value in name else "…"
        findings = (f._replace(safe_path=safe_path) for f in [*in_name, *self._find(name, data)])
        return [finding for finding in findings if finding not in self._false_alarms]

    def _find(self, name: str, data: bytes) -> list[Finding]:
        """One finding for each value on a line: that of the first rule to see it."""
        by_line: dict[int, dict[str, Finding]] = {}
        for layer in layers(data):
            for finding in self._find_in(name, layer):
                known = by_line.setdefault(finding.line, {})
                if len(known) > 20 or not any(finding.value in old or old in finding.value for old in known):
                    known.setdefault(finding.value, finding)
        return [finding for line in sorted(by_line) for finding in by_line[line].values()]

    def _find_in(self, name: str, layer: Layer) -> Iterator[Finding]:
        for variable, mark in self._marks.items():
            for offset in mark.offsets(layer.text):
                value = layer.text[offset : offset + mark.length].decode()
                yield Finding(
                    name, layer.line_at(offset), "stored-value", f"the value of {variable}", value, variable
                )
        for candidate in (found for file in RULE_FILES for found in _rules(file).candidates(layer.text)):
            from agentharness.guard.judges import secrets_in, variable_for

            rule = candidate.rule
            for lines_on, value in secrets_in(candidate):
                line = layer.line_at(candidate.start, lines_on)
                yield Finding(name, line, rule.id, rule.title, value, variable_for(candidate))


def next_step(findings: Sequence[Finding]) -> str:
    first = findings[0]
    false_alarm = f"if it is no secret, run `agentharness secret allow {first.place} --reason TEXT`"
    if first.commit:
        return f"take it out of the unpushed commits with `agentharness secret purge`; {false_alarm}"
    if first.rule == "stored-value":
        return f"write ${{{first.variable}}} in its place"
    if not first.line or first.path.endswith("message"):
        return "reword it, leaving the secret out"
    name = first.variable
    return (
        f"keep it in the keyring with `agentharness secret set {name}` and write ${{{name}}}; {false_alarm}"
    )


@cache
def _rules(name: str) -> RuleSet:
    return RuleSet(name)
