"""A small blog, and the steps that an agent takes with it."""

import json
import sqlite3
from contextlib import closing

STATE = ".agents/knowledge/state"
WIKI = ".agents/knowledge/wiki"
QUERY = "select slug as key, title, status, updated_at as updated, body from posts"


class Blog:
    def __init__(self, path):
        self.path = path
        self.url = f"sqlite:///{path}"
        self.execute("create table posts (slug text primary key, title, status, updated_at, body)")

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute("pragma synchronous = off")
            return connection.execute(statement, values).fetchall()

    def post(self, slug, body, title=None):
        title = title or slug.capitalize()
        self.execute("replace into posts values (?, ?, 'published', '2025-03-01', ?)", slug, title, body)

    def delete(self, slug):
        self.execute("delete from posts where slug = ?", slug)

    def name_on(self, machine):
        machine.env["BLOG_DB_URL"] = self.url
        add_source(machine, "blog", kind="sql", url="${BLOG_DB_URL}", query=QUERY)


def add_source(machine, name, **settings):
    if not machine.exists(".agents/harness.toml"):
        machine.write(".agents/harness.toml", "format = 1\n")
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    machine.append(".agents/harness.toml", f"\n[wiki.sources.{name}]\n{lines}")


def pending(machine):
    return {row["key"]: row["change"] for row in machine.run("wiki", "queue", "--json").json["pending"]}


def items(machine):
    sources = json.loads(machine.read(f"{STATE}/remote-state.json"))["sources"]
    return {key: item for source in sources.values() for key, item in source["items"].items()}


def state_files(machine):
    return {path.name: path.read_bytes() for path in (machine.home / STATE).glob("*")}


def exported(machine, *args):
    """The text of each file that `export` names, by key."""
    rows = [line.split("\t") for line in machine.run("wiki", "export", *args).stdout.splitlines()]
    return {row[1]: machine.read(row[2][2:]) for row in rows if row[-1].startswith("~/")}


def write_page(machine, name, *sources, text="What is known."):
    machine.write(f"{WIKI}/{name}.md", f"---\nsources: {json.dumps(sources)}\n---\n# {name}\n\n{text}\n")
    index = machine.read(f"{WIKI}/index.md") if machine.exists(f"{WIKI}/index.md") else "# Wiki\n"
    if f"({name}.md)" not in index:
        machine.write(f"{WIKI}/index.md", f"{index}- [{name}]({name}.md)\n")


def compile_page(machine, name, *keys, text="What is known."):
    machine.run("wiki", "export", *keys)
    write_page(machine, name, *keys, text=text)
    machine.run("wiki", "ack", *keys)


def findings(machine):
    result = machine.run("wiki", "lint", "--json", check=False)
    found = [(row["path"].removeprefix("knowledge/wiki/"), row["rule"]) for row in result.json["findings"]]
    assert result.status == bool(found)
    return found
