"""A team's repos, with their remotes on this machine."""

from tests.machine import Machine

READMES = {
    "api": "# API\n\n[![CI](https://example.com/b.svg)](#api)\n\nServes orders over HTTP. It is old.\n",
    "web": "# Web\n\nThe shop that customers see.\n\nIts colour is heliotrope.\n",
}


def git(machine, folder, *args, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return machine.execute("git", *identity, *args, cwd=machine.home / folder, **options)


def publish(machine, folder, remote):
    git(machine, folder, "init", "-q", "--bare", "--template=", "-b", "main", remote)
    git(machine, folder, "remote", "add", "origin", remote)
    git(machine, folder, "push", "-q", "--no-verify", "-u", "origin", "main")


def make_projects(machine, server):
    for name, readme in READMES.items():
        machine.write(f"acme/{name}/README.md", readme)
        git(machine, f"acme/{name}", "init", "-q", "--template=", "-b", "main")
        git(machine, f"acme/{name}", "add", ".")
        git(machine, f"acme/{name}", "commit", "-qm", "Start")
        publish(machine, f"acme/{name}", server / f"{name}.git")


class Acme:
    """The founder has run `team init` in ~/acme, and pushed."""

    def __init__(self, folder):
        self.founder = Machine(folder / "founder")
        self.server = folder / "server"
        self.url = self.server / "agent.git"
        make_projects(self.founder, self.server)
        self.founder.run("team", "init", "acme")
        publish(self.founder, "acme/agent", self.url)

    def head(self):
        return git(self.founder, "acme/agent", "rev-parse", "HEAD").stdout.strip()

    def push(self, path, text, repo="agent"):
        """Adds text to a file, and publishes it."""
        target = f"acme/{repo}/{path}"
        self.founder.write(target, (self.founder.read(target) if self.founder.exists(target) else "") + text)
        git(self.founder, f"acme/{repo}", "add", ".")
        git(self.founder, f"acme/{repo}", "commit", "-q", "--no-verify", "-m", f"Change {path}")
        git(self.founder, f"acme/{repo}", "push", "-q", "--no-verify")
        return self.head()
