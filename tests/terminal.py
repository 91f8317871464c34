"""A real terminal of 80 columns, to type into and read."""

import shlex
import time
from itertools import count

from tests.machine import COMMAND

_NUMBERS = count()


class Terminal:
    def __init__(self, machine, *args):
        self.machine = machine
        # An earlier terminal's server may still be going down.
        self.socket = machine.home.with_name(f"tmux{next(_NUMBERS)}")
        # Ctrl-C goes to the command; the shell stays to show its exit status.
        line = f"trap : INT; {shlex.join([*COMMAND, *map(str, args)])}; echo [exit $?]; exec cat"
        self._tmux("new-session", "-d", "-x", "80", "-y", "60", "sh", "-c", line)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._tmux("kill-server")

    def wait_for(self, text):
        """The screen, once it shows the text."""
        for _ in range(600):
            if text in (screen := self._tmux("capture-pane", "-p", "-J").stdout):
                return screen
            time.sleep(0.1)
        raise AssertionError(f"{text!r} never came:\n{screen}")

    def answer(self, question, *keys):
        self.wait_for(question)
        self._tmux("send-keys", *keys)

    def _tmux(self, *args):
        return self.machine.execute("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *args)
