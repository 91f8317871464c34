"""Times the quick commands beside chezmoi, rulesync and the floor, `python -c "import click"`.

Usage: python benchmarks/speed.py [--peers DIR] [--runs N]
Installs the peers into DIR with micromamba and npm. Everything runs in scratch homes.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OURS = str(Path(sys.executable).with_name("agentharness"))
TOOLS = ("claude", "codex", "gemini", "opencode", "pi")
DISPATCHERS = (
    "dot_claude/CLAUDE.md",
    "dot_codex/AGENTS.md",
    "dot_gemini/GEMINI.md",
    "dot_config/opencode/AGENTS.md",
    "dot_pi/agent/AGENTS.md",
)
ALL_RULES = '{{ range glob (joinPath .chezmoi.sourceDir "dot_agents/rules/*.md") }}{{ include . }}\n{{ end }}'
RULESYNC = [
    "rulesync",
    "generate",
    "-g",
    "-t",
    "claudecode,codexcli,antigravity-cli,opencode,pi",
    "-f",
    "rules,skills",
]
UNRELATED_FILES = 200_000


class Home:
    def __init__(self, path, peers):
        self.path = path
        path.mkdir()
        self.env = {
            "HOME": str(path),
            "LANG": "C.UTF-8",
            "PATH": f"{peers}/bin:{peers}/node_modules/.bin:/usr/bin:/bin",
        }

    def write(self, files, prefix=""):
        for name, text in files:
            target = self.path / prefix / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text)

    def run(self, *command):
        """Wall milliseconds and peak megabytes."""
        started = time.perf_counter()
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=self.path, env=self.env, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            sys.exit(f"{' '.join(command)} failed")
        return (time.perf_counter() - started) * 1000, usage.ru_maxrss / 2 ** (
            20 if sys.platform == "darwin" else 10
        )

    def commit_one_note(self):
        self.write(
            [
                (
                    ".agents/memory/note.md",
                    f"Checked the deploy at {time.ctime()}, run {time.monotonic():.3f}.\n",
                )
            ]
        )
        return self.run(OURS, "commit")


def sources(scale, rule_header=""):
    for i in range(20 * scale):
        yield (
            f"rules/rule-{i:03}.md",
            f"{rule_header}# Rule {i}\n\n- Check item {i} before you change anything near it.\n",
        )
    for i in range(50 * scale):
        header = f"---\nname: skill-{i:03}\ndescription: Does job {i}. Use for job {i}.\n---\n"
        yield (
            f"skills/skill-{i:03}/SKILL.md",
            header + f"Step for job {i}: read, change, then verify the result.\n" * 40,
        )
        yield f"skills/skill-{i:03}/references/notes.md", f"Background for job {i}.\n" * 80
        yield f"skills/skill-{i:03}/scripts/run.sh", f"#!/bin/sh\necho {i}\n"


def our_home(path, peers, scale):
    home = Home(path, peers)
    home.run(OURS, "bootstrap", "--yes", *(f"--tool={tool}" for tool in TOOLS))
    home.write(sources(scale), ".agents")
    home.run(OURS, "commit")
    return home


def jobs_at(scale, folder, peers):
    ours = our_home(folder / f"ours-{scale}", peers, scale)
    chezmoi, rulesync = (Home(folder / f"{name}-{scale}", peers) for name in ("chezmoi", "rulesync"))
    links = (
        (f"dot_claude/skills/symlink_skill-{i:03}", f"../../.agents/skills/skill-{i:03}\n")
        for i in range(50 * scale)
    )
    chezmoi.write([*links, *((f"{path}.tmpl", ALL_RULES) for path in DISPATCHERS)], ".local/share/chezmoi")
    chezmoi.write(sources(scale), ".local/share/chezmoi/dot_agents")
    rulesync.write(sources(scale, "---\nroot: true\ntargets: ['*']\n---\n"), ".rulesync")
    return {
        "floor": lambda: ours.run(sys.executable, "-c", "import click"),
        **{
            f"`{name}`": lambda name=name: ours.run(OURS, name)
            for name in ("--version", "--help", "brief", "render", "status")
        },
        "`commit` of one note": ours.commit_one_note,
        "chezmoi `apply`": lambda: chezmoi.run("chezmoi", "apply"),
        "chezmoi `status`": lambda: chezmoi.run("chezmoi", "status"),
        "rulesync `generate`": lambda: rulesync.run(*RULESYNC),
    }


def crowded_jobs(folder, peers):
    home = our_home(folder / "crowded", peers, 1)
    home.write((f"src/{i // 100}/{i}.txt", "") for i in range(UNRELATED_FILES))
    return {
        "floor": lambda: home.run(sys.executable, "-c", "import click"),
        **{f"`{name}`": lambda name=name: home.run(OURS, name) for name in ("brief", "render", "status")},
        "`commit` of one note": home.commit_one_note,
    }


def measure(columns, runs):
    """Round by round, so that a busy moment falls on every command alike. The first round only warms up."""
    samples = {}
    for round_number in range(runs + 1):
        for column, jobs in columns.items():
            for name, job in jobs.items():
                if round_number <= 2 or not name.startswith("rulesync"):
                    samples.setdefault((name, column), []).append(job())
    return {
        key: (statistics.median(ms for ms, _ in found[1:]), max(mb for _, mb in found[1:]))
        for key, found in samples.items()
    }


def install(peers):
    if not (peers / "node_modules/.bin/rulesync").exists():
        subprocess.run(
            ["micromamba", "create", "-yq", "-p", peers, "-c", "conda-forge", "chezmoi=2.70.0", "nodejs=24"],
            check=True,
        )
        env = os.environ | {"PATH": f"{peers}/bin:{os.environ['PATH']}"}
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", peers, "rulesync@17.0.0"],
            env=env,
            check=True,
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", type=Path, default=Path(__file__).parent.parent / ".programs/speed-peers")
    parser.add_argument("--runs", type=int, default=21)
    arguments = parser.parse_args()
    peers = arguments.peers.absolute()
    install(peers)
    with tempfile.TemporaryDirectory() as name:
        columns = {f"Scale {scale}": jobs_at(scale, Path(name), peers) for scale in (1, 10)}
        columns[f"Scale 1, {UNRELATED_FILES:,} other files"] = crowded_jobs(Path(name), peers)
        os.sync()
        results = measure(columns, arguments.runs)
    print(f"| Command | {' | '.join(columns)} | Peak MB |\n{'|---' * (len(columns) + 2)}|")
    for row in columns["Scale 1"]:
        found = {column: results[row, column] for column in columns if (row, column) in results}
        cells = {c: f"{ms:,.0f} ms ({ms / results['floor', c][0]:.1f}×)" for c, (ms, _) in found.items()}
        peak = max(mb for _, mb in found.values())
        print(f"| {row} | {' | '.join(cells.get(c, '') for c in columns)} | {peak:.0f} |")


if __name__ == "__main__":
    main()
