"""The cost of `brief`, beside the floor of `python -c "import click"`.

Usage: python benchmarks/brief.py [RUNS]

Scale 1 is 20 rules, 50 skills, 5 projects, 2 open and 20 closed handoffs and a claim, for five tools.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("agentharness"))
FLOOR = [sys.executable, "-c", "import click"]
BRIEF = [COMMAND, "brief", "--agent", "claude", "--hook", "session-start"]
TOOLS = ("claude", "codex", "gemini", "opencode", "pi")


def notes(scale):
    for i in range(20 * scale):
        yield f"rules/rule-{i}.md", f"# Rule {i}\n\n- Check item {i} before you change anything near it.\n"
        yield f"handoffs/old-{i}.md", "---\nfrom: codex\nto: claude\ntask: An old job\n---\n"
        yield f"handoffs/done/old-{i}.0.md", "Done.\n"
    for i in range(50 * scale):
        header = f"---\nname: skill-{i}\ndescription: Does job {i}.\n---\n"
        yield f"skills/skill-{i}/SKILL.md", header + "Read, change, then verify the result.\n" * 40
    for i in range(5 * scale):
        fields = f"description: Project {i}\npath: ~/src/p{i}\nremote: git@git.example.com:me/p{i}.git"
        yield f"projects/p{i}/OVERVIEW.md", f"---\n{fields}\n---\n# Project {i}\n"
    for i in range(2 * scale):
        yield (
            f"handoffs/open-{i}.md",
            f"---\nfrom: codex\nto: claude\ntask: Job {i}\n---\n## Next\n\nTest it.\n",
        )


def cpu_time(command, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0
    return usage.ru_utime + usage.ru_stime


def measure(home, scale, runs):
    folder = home / "src/p0"
    folder.mkdir(parents=True)
    options = {"env": {"HOME": str(home), "PATH": os.environ["PATH"]}, "cwd": folder}
    cpu_time([COMMAND, "bootstrap", "--yes", *(f"--tool={tool}" for tool in TOOLS)], **options)
    for name, text in notes(scale):
        (home / ".agents" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / ".agents" / name).write_text(text)
    for command in (["git", "init", "-q"], [COMMAND, "commit"], [COMMAND, "claim", "p0", "--agent", "codex"]):
        cpu_time(command, **options)
    text = subprocess.check_output(BRIEF[:-2], text=True, **options)
    assert "Project: p0" in text and "codex holds" in text and "Tell the user" not in text, text
    pairs = [(cpu_time(FLOOR, **options), cpu_time(BRIEF, **options)) for _ in range(runs)]
    floor, brief = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    return f"| {scale} | {floor:.0f} | {brief:.0f} | {brief / floor:.2f} | {len(text):,} |"


def main():
    print("| Scale | Floor, ms | `brief`, ms | Floors | Characters |\n|---|---|---|---|---|")
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as home:
            print(measure(Path(home), scale, int(sys.argv[1]) if sys.argv[1:] else 40))


if __name__ == "__main__":
    main()
