"""What the bot asks of an agent. Pi is one."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Protocol

# Takes a command and the reason for it, and returns what to tell the model.
Propose = Callable[[str, str], Awaitable[str]]


class AgentError(Exception):
    """There is no answer. The text says why, in words for the chat."""


class Agent(Protocol):
    name: str

    async def answer(self, conversation: Path, prompt: str, propose: Propose) -> str:
        """Carries on the conversation kept in that folder. Cancelling it ends all that the agent started."""
