"""A Bot API server on loopback, for the six methods that the bot uses.

Limits and the rule for confirming updates follow the Bot API 10.1 reference; test_bot_api.py states each.
The wording of errors follows Telegram's open-source server, tdlib/telegram-bot-api.
"""

import contextlib
import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.guard.examples import made_up

TOKEN = made_up("7«digits 9»:AA«b62 33»")
ME = {"id": int(TOKEN.partition(":")[0]), "is_bot": True, "first_name": "Bot", "username": "AcmeBot"}
_JSON_FIELDS = {"chat_id", "message_id", "message_thread_id", "offset", "limit", "timeout", "entities"}
_JSON_FIELDS |= {"reply_markup", "link_preview_options", "allowed_updates"}


class ApiError(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


@contextlib.contextmanager
def serving(handler):
    """Yields the address of a server that calls `handler(request)` for each POST."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with contextlib.suppress(ConnectionError):
                handler(self)

        def reply(self, status, text, kind="application/json"):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class BotApi:
    def __init__(self):
        self.changed = threading.Condition()
        self.updates, self.sent, self.answers, self.calls = [], [], {}, []
        # Method -> what goes wrong with its next calls: an ApiError, or "drop" (done, but never answered).
        self.faults = {}
        # False keeps confirmed updates, as if the bot had died before it could confirm them.
        self.confirms = True
        self._ids = itertools.count(1000)
        self._polls = 0
        self._update_ids = itertools.count(1)

    def handle(self, request):
        token, _, method = request.path.removeprefix("/bot").partition("/")
        fields = {k: json.loads(v) if k in _JSON_FIELDS else v for k, v in parse_qsl(request.body.decode())}
        with self.changed:
            self.calls.append((method, time.monotonic()))
            fault = (self.faults.get(method) or [None]).pop(0)
            try:
                if token != TOKEN:
                    raise ApiError(401, "Unauthorized")
                if isinstance(fault, ApiError):
                    raise fault
                if not (action := getattr(self, f"_api_{method.lower()}", None)):
                    raise ApiError(404, "Not Found")
                body = {"ok": True, "result": action(**fields)}
            except ApiError as error:
                body = error.body
            text = json.dumps(body)
            self.changed.notify_all()
        if fault != "drop":
            request.reply(body.get("error_code", 200), text)

    def _api_getme(self):
        return ME

    def _api_getupdates(self, offset=0, limit=100, timeout=0, allowed_updates=()):
        if self.confirms:
            self.updates[:] = [update for update in self.updates if update["update_id"] >= offset]
        mine = self._polls = self._polls + 1
        self.changed.notify_all()

        def waiting():
            return [update for update in self.updates if update["update_id"] >= offset][:limit]

        self.changed.wait_for(lambda: waiting() or self._polls != mine, timeout)
        if self._polls != mine:
            raise ApiError(409, "Conflict: terminated by other getUpdates request")
        return waiting()

    def _api_sendmessage(self, chat_id, text="", **options):
        if not text.strip():
            raise ApiError(400, "Bad Request: message text is empty")
        if len(text.encode("utf-16-le")) > 2 * 4096:
            raise ApiError(400, "Bad Request: message is too long")
        for row in options.get("reply_markup", {}).get("inline_keyboard", ()):
            if not all(1 <= len(button["callback_data"].encode()) <= 64 for button in row):
                raise ApiError(400, "Bad Request: BUTTON_DATA_INVALID")
        self.sent.append(self._message(chat_id, ME, text) | options)
        return self.sent[-1]

    def _api_editmessagereplymarkup(self, chat_id, message_id):
        for message in self.sent:
            if (message["chat"]["id"], message["message_id"]) == (chat_id, message_id):
                if not message.pop("reply_markup", None):
                    raise ApiError(400, "Bad Request: message is not modified")
                return message
        raise ApiError(400, "Bad Request: message to edit not found")

    def _api_answercallbackquery(self, callback_query_id, text=""):
        if self.answers.get(callback_query_id, "") is not None:
            raise ApiError(400, "Bad Request: query is too old and response timeout expired")
        if len(text) > 200:
            raise ApiError(400, "Bad Request: MESSAGE_TOO_LONG")
        self.answers[callback_query_id] = text
        return True

    def _api_sendchataction(self, chat_id, action, message_thread_id=None):
        return True

    def _message(self, chat, sender, text):
        place = {"id": chat, "type": "private" if chat > 0 else "supergroup"}
        stamp = {"message_id": next(self._ids), "date": int(time.time())}
        return stamp | {"chat": place, "from": sender, "text": text}

    def _push(self, **content):
        with self.changed:
            self.updates.append({"update_id": next(self._update_ids), **content})
            self.changed.notify_all()

    def write(self, chat, user, text, **fields):
        """A user's message."""
        self._push(message=self._message(chat, _user(user), text) | fields)

    def press(self, message, user, data):
        """A user's press. Returns the id under which the bot's answer will be in `answers`."""
        self.answers[query := str(next(self._ids))] = None
        content = {"id": query, "from": _user(user), "chat_instance": "1", "message": message, "data": data}
        self._push(callback_query=content)
        return query


def _user(number):
    return {"id": number, "is_bot": False, "first_name": f"User{number}"}
