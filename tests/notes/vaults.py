"""A folder of notes in a scratch home, and the commands that take --root."""

import pytest


class Folder:
    def __init__(self, machine):
        self.machine, self.root = machine, machine.home / "vault"
        self.root.mkdir(exist_ok=True)

    def write(self, notes):
        for path, content in notes.items():
            self.machine.write(f"vault/{path}", content)

    def read(self, path):
        return self.machine.read(f"vault/{path}")

    def run(self, command, *args, **options):
        return self.machine.run(command, "--root", self.root, *args, **options)

    def findings(self):
        found = self.run("check", "--json", check=False).json["findings"]
        return [(finding["path"], finding["line"], finding["rule"]) for finding in found]

    def hits(self, query, *options):
        return self.run("search", "--json", *options, "--", query).json["hits"]

    def found(self, query, *options):
        return [hit["path"] for hit in self.hits(query, *options)]


@pytest.fixture
def vault(machine):
    return Folder(machine)
