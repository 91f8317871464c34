"""Every failure that a user can meet: its cause, the next step and an exit status."""

from collections.abc import Iterable


class HarnessError(Exception):
    """The command could not work: no git, a remote out of reach, an unreadable config."""

    status = 3

    def __init__(self, message: str, hint: str, details: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.details = list(details)

    def __str__(self) -> str:
        return "\n".join([self.message, *(f"  {line}" for line in self.details), f"Hint: {self.hint}"])


class RefusedError(HarnessError):
    """The command could work, but found a reason not to: a secret, a conflict, a hand edit."""

    status = 1


class UsageError(HarnessError):
    """The command was asked for something that makes no sense."""

    status = 2
