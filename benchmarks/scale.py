"""How sync's time and memory grow with the number of files, beside plain git on the same files.

Usage: python benchmarks/scale.py
"""

import shutil
import tempfile
from pathlib import Path

from speed import OURS, Home

SIZES = (1_000, 10_000)
GIT = ("git", "-c", "user.name=A", "-c", "user.email=a@example.com")


def steps(folder, size):
    first, second, plain = (Home(folder / name, folder) for name in ("first", "second", "plain"))
    first.run(*GIT, "init", "-q", "--bare", str(folder / "remote"))
    first.run(OURS, "bootstrap", "--yes", "--remote", str(folder / "remote"))
    first.write(
        (f".agents/memory/{i // 100}/{i}.md", f"Note {i} says what was checked, and why.\n" * 50)
        for i in range(size)
    )
    shutil.copytree(first.path / ".agents", plain.path / "notes")
    plain.run(*GIT, "init", "-q")
    yield (
        "git `add` and `commit`",
        plain.run("sh", "-c", f"git add -A && {' '.join(GIT)} -c gc.auto=0 commit -qm All"),
    )
    yield "`commit` of all", first.run(OURS, "commit")
    yield "`push` of all", first.run(OURS, "push")
    yield "`bootstrap --remote`", second.run(OURS, "bootstrap", "--yes", "--remote", str(folder / "remote"))
    yield "`status`", first.run(OURS, "status")
    yield "`commit` of one note", first.commit_one_note()
    first.run(OURS, "push")
    yield "`pull` of one note", second.run(OURS, "pull")


def main():
    rows = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for name, (ms, mb) in steps(Path(folder), size):
                rows.setdefault(name, []).append(f"{ms / 1000:.2f} s, {mb:.0f} MB")
    print(f"| Step | {' | '.join(f'{size:,} files' for size in SIZES)} |\n{'|---' * (len(SIZES) + 1)}|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
