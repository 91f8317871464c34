"""The SDK's client, without async, against the server in this process or in one of its own."""

import subprocess
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from agentharness.home import Home
from agentharness.server.grants import Grant
from agentharness.server.mcp_server import NotesServer
from tests.machine import COMMAND


class Session:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    @property
    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def call(self, tool, /, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content or result.content[0].text

    def refusal(self, tool, /, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert result.is_error, result.content[0].text
        assert result.content[0].text != f"Error executing tool {tool}", "the tool crashed"
        return result.content[0].text


@contextmanager
def _session(client):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as opened:
        yield Session(portal, opened)


def in_process(machine, allow="read", *workspaces, root=None):
    home = Home(machine.env)
    grant = Grant.parse(home, [allow], workspaces)
    return _session(Client(NotesServer(home, root or home.harness, lambda: grant, machine.home)))


def over_stdio(machine, *command):
    program, *args = map(str, command)
    return _session(
        Client(StdioServerParameters(command=program, args=args, env=machine.env, cwd=machine.home))
    )


def over_http(url, token):
    @asynccontextmanager
    async def client():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http)) as opened,
        ):
            yield opened

    return _session(client())


@contextmanager
def listening(machine, *args):
    """Yields the URL of `serve --http` on a free port."""
    command = [*COMMAND, "serve", "--http", "0", *args]
    with subprocess.Popen(
        command, env=machine.env, cwd=machine.home, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("Serving at http://127.0.0.1:"), line
            yield line.split()[-1]
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


def new_token(machine, name, *args):
    return machine.run("serve", "token", "add", name, *args).stdout.strip()
