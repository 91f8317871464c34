"""Runs the product in a scratch home and draws what it printed as run.svg. Usage: python docs/picture.py"""

import random
import string
import subprocess
import sys
import tempfile
import textwrap
from html import escape
from pathlib import Path

TOKEN = "gh" + "p_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
SET_UP = """
git init -q --bare ~/harness.git
agentharness bootstrap --tool claude --tool codex --tool gemini --remote ~/harness.git
"""
# Each command that is shown, after what happens unseen before it.
SCENES = [
    ("", "echo 'Ask for a review before merging.' > ~/.agents/rules/reviews.md"),
    ("", "agentharness sync"),
    ("", "grep -l 'Ask for a review' .claude/*.md .codex/*.md .gemini/*.md"),
    (f"mkdir .agents/memory; echo 'CI signs in with {TOKEN}.' > .agents/memory/ci.md", "agentharness commit"),
]
COLUMNS = 96


def transcript(home):
    env = {"HOME": home, "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    for unseen, command in [(SET_UP, ""), *SCENES]:
        subprocess.run(["sh", "-ec", unseen], cwd=home, env=env, capture_output=True, check=True)
        done = subprocess.run(
            ["sh", "-c", f"exec 2>&1; {command}"], cwd=home, env=env, stdout=subprocess.PIPE, text=True
        )
        if command:
            yield f"$ {command}", "#7ee787"
        for line in done.stdout.replace(home, "~").splitlines():
            yield from ((part, "#e6edf3") for part in textwrap.wrap(line, COLUMNS))


with tempfile.TemporaryDirectory() as folder:
    lines = list(transcript(folder))
rows = "".join(
    f'<text x="16" y="{28 + 19 * row}" fill="{colour}" xml:space="preserve">{escape(text)}</text>\n'
    for row, (text, colour) in enumerate(lines)
)
Path(__file__).with_name("run.svg").write_text(
    f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{28 + 19 * len(lines)}" font-size="13"'
    ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">\n'
    f'<rect width="100%" height="100%" rx="8" fill="#161b22"/>\n{rows}</svg>\n'
)
