"""A real PostgreSQL server on loopback. Import the `postgres` fixture into a module of heavy tests."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pytest

from tests.machine import PATH


class Postgres(NamedTuple):
    """Its user is a superuser, so any refusal to write is the client's doing."""

    port: int
    user: str
    password: str
    database: str = "postgres"

    @property
    def url(self):
        return (
            f"postgresql://{self.user}:{quote(self.password, safe='')}@127.0.0.1:{self.port}/{self.database}"
        )

    def execute(self, statement, parameters=None):
        """Runs and commits SQL, and returns its rows if it has any."""
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"create database {name}")
        return self._replace(database=name)


@contextmanager
def running_postgres():
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    initdb = shutil.which("initdb", path=":".join([*debian, PATH]))
    assert initdb, "PostgreSQL is missing: run tests/programs/debian.sh"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        server = Postgres(probe.getsockname()[1], "owner", secrets.token_hex(12))
    # The server refuses to run as root, and nobody else can enter pytest's folders.
    account = pwd.getpwnam("nobody") if os.getuid() == 0 else None
    identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []} if account else {}
    with tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp") as folder:
        if account:
            os.chown(folder, account.pw_uid, account.pw_gid)
        Path(folder, "password").write_text(server.password)
        Path(folder, "password").chmod(0o644)

        def run(program, *args):
            command = [Path(initdb).with_name(program), "-D", "data", *args]
            env = {"PATH": PATH, "LC_ALL": "C"}
            result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, **identity)
            assert result.returncode == 0, result.stdout + result.stderr

        run(
            "initdb", "-U", server.user, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"
        )
        run("pg_ctl", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {server.port} -k {folder}", "start")
        try:
            yield server
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def postgres():
    """One server for the module. `postgres.new_database()` gives a test an empty database."""
    with running_postgres() as server:
        yield server
