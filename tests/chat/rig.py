"""A deployed bot as a real process, between the Bot API emulator and a scripted model."""

import contextlib
import json
import signal
import subprocess
import threading
import time

from tests.chat.bot_api import TOKEN, BotApi, serving
from tests.guard.examples import made_up
from tests.machine import COMMAND, PATH, PROGRAMS, Machine

MODEL_KEY = made_up("«lower 24»")
APPROVER, MEMBER = 11, 12
# Private chats, one for each test, and two groups.
CHATS, GROUP, FORUM = range(100, 160), -1001, -1002
# An ordinary user: no capabilities, though the files are still its own.
AS_A_USER = ("unshare", "--map-user=1234", "--map-group=1234")
PI_PATH = f"{PROGRAMS}/clients/node/bin:{PROGRAMS}/clients/pi/node_modules/.bin:{PATH}"


class Model:
    """Obeys the last message: `bash: X`, `propose: X`, `say: X`, `fail: STATUS` or `hang: `.

    A tool's result, and any other message, it repeats.
    """

    def __init__(self):
        self.requests = []
        self.released = threading.Event()

    def handle(self, request):
        body = json.loads(request.body)
        self.requests.append((request.path, request.headers, body))
        last = body["messages"][-1]
        text = last["content"] if isinstance(last["content"], str) else last["content"][0]["text"]
        order = text.rpartition("From User")[2].partition(": ")[2] if last["role"] == "user" else ""
        verb, _, rest = order.partition(": ")
        if verb == "hang":
            return self.released.wait(60)
        if verb == "fail":
            complaint = {"error": {"message": f"Refused the key {request.headers['Authorization']}"}}
            return request.reply(int(rest), json.dumps(complaint))
        delta, ending = {"content": rest if verb == "say" else f"Seen: {text}"}, "stop"
        if verb in ("bash", "propose"):
            arguments = {"command": rest} | ({"reason": "It was asked for."} if verb == "propose" else {})
            function = {"name": verb, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": f"call_{len(self.requests)}", "type": "function", "function": function}
            delta, ending = {"tool_calls": [call]}, "tool_calls"
        chunk = {"id": "1", "choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}
        return request.reply(200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", "text/event-stream")

    def last_request(self):
        return json.dumps(self.requests[-1][2], ensure_ascii=False)


def until(condition, what="", seconds=40):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what() if callable(what) else what}"
        time.sleep(0.03)
    return value


class Deployment:
    def __init__(self, folder, acme, cleanup):
        self.host = Machine(folder / "host")
        self.host.env |= {"PATH": PI_PATH, "TELEGRAM_BOT_TOKEN": TOKEN, "MODEL_API_KEY": MODEL_KEY}
        self.host.run("chat", "init", "--team", acme.url)
        self.root = self.host.home / "bot"
        self.api, self.model, self.process = BotApi(), Model(), None
        self.api_url = cleanup.enter_context(serving(self.api.handle))
        self.model_url = cleanup.enter_context(serving(lambda request: self.model.handle(request)))
        cleanup.callback(self.model.released.set)
        cleanup.callback(self.stop, signal.SIGKILL)
        self._read, self._chats = {}, iter(CHATS)
        self.configure()

    def configure(self, more="", provider="openai-compatible", model="mock"):
        self.host.write(
            "bot/chat.toml",
            f"""
            [telegram]
            url = "{self.api_url}"
            chats = {[*CHATS, GROUP, FORUM]}
            approvers = [{APPROVER}]
            [model]
            provider = "{provider}"
            name = "{model}"
            url = "{self.model_url}/v1"
            key = "${{MODEL_API_KEY}}"
            {more}
            """,
        )

    def start(self, *wrapper):
        with open(self.host.home / "bot.log", "wb") as log:
            command, env = [*wrapper, *COMMAND, "chat"], self.host.env
            self.process = subprocess.Popen(
                command, cwd=self.root, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        until(lambda: "answers in" in self.log or self.process.poll() is not None, lambda: self.log)
        assert self.process.poll() is None, self.log
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            status, self.process = self.process.wait(60), None
            assert "Traceback" not in self.log, self.log
            return status
        return None

    @property
    def log(self):
        return self.host.read("bot.log")

    def new_chat(self):
        return next(self._chats)

    def messages(self, chat):
        return [message for message in self.api.sent if message["chat"]["id"] == chat]

    def expect(self, chat, words=""):
        """The first message with these words that no earlier call returned."""
        read = self._read.setdefault(chat, set())

        def fresh():
            assert not self.process or self.process.poll() is None, self.log
            return [m for m in self.messages(chat) if words in m["text"] and m["message_id"] not in read]

        message = until(
            fresh, lambda: f"{words!r} in {[m['text'] for m in self.messages(chat)]}\n{self.log}"
        )[0]
        read.add(message["message_id"])
        return message

    def ask(self, chat, text, words="", **fields):
        self.api.write(chat, MEMBER, text, **fields)
        return self.expect(chat, words)["text"]

    def propose(self, chat, command):
        """The proposal's message, as it was when it was shown."""
        self.ask(chat, f"propose: {command}", "It has NOT run")
        return dict(self.expect(chat, "The exact command"))

    def press(self, proposal, label, user=APPROVER, *, wait=True):
        (data,) = (
            b["callback_data"] for b in proposal["reply_markup"]["inline_keyboard"][0] if b["text"] == label
        )
        query = self.api.press(proposal, user, data)
        return wait and until(lambda: self.api.answers[query], "the answer to a press")

    def decisions(self, chat):
        entries = map(json.loads, self.host.read("bot/state/decisions.jsonl").splitlines())
        return [(entry["event"], entry.get("user")) for entry in entries if entry["chat"] == chat]


@contextlib.contextmanager
def deployed(folder, acme):
    with contextlib.ExitStack() as cleanup:
        yield Deployment(folder, acme, cleanup)
