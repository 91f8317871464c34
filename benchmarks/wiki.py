"""`wiki refresh` on 50,000 articles of 10 KB, beside the bare query and hashing. Prints a Markdown table.

python benchmarks/wiki.py [--articles N] [--no-postgres]
"""

import argparse
import json
import random
import sqlite3
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.machine import COMMAND, Machine
from tests.postgres_rig import running_postgres

QUERY = "select slug as key, title, status, updated_at as updated, body from posts"
TABLE = "create table posts (slug text, title text, status text, updated_at text, body text)"
HASHING = "\nfor row in rows: hashlib.sha256(row[4].encode()).hexdigest()"
BARE = {
    "SQLite": "import hashlib, sqlite3, sys\nrows = sqlite3.connect(sys.argv[1][10:]).execute(sys.argv[2])",
    "PostgreSQL": "import hashlib, psycopg, sys\nconnection = psycopg.connect(sys.argv[1])\n"
    "rows = connection.cursor('bare')\nrows.itersize = 200\nrows.execute(sys.argv[2])",
}
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
assert status == 0
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""
RUNS = 3


def articles(number):
    dice = random.Random(1)
    words = ["".join(dice.choices("etaoinshrdlcumwfgypb", k=dice.randint(2, 9))) for _ in range(5000)]
    prose = " ".join(dice.choices(words, k=400_000))
    for index in range(number):
        title, start = dice.choices(words, k=8), dice.randrange(len(prose) - 10_240)
        slug = f"{'-'.join(title[:5])}-{index}"
        yield slug, " ".join(title), "published", "2025-03-01T10:00:00Z", prose[start : start + 10_240]


def fill_sqlite(folder, number):
    with closing(sqlite3.connect(folder / "blog.db")) as connection, connection:
        connection.execute(TABLE)
        connection.executemany("insert into posts values (?, ?, ?, ?, ?)", articles(number))
    return f"sqlite:///{folder}/blog.db"


def fill_postgres(server, number):
    import psycopg

    server.execute(TABLE.replace("table", "unlogged table"))
    # Uncompressed, so that the bare query is as quick as it can be.
    server.execute("alter table posts alter body set storage external")
    with psycopg.connect(server.url) as connection, connection.cursor().copy("copy posts from stdin") as copy:
        for row in articles(number):
            copy.write_row(row)
    return server.url


def measure(machine, *command):
    """Wall seconds, CPU seconds and megabytes."""
    wall, cpu, peak = map(float, machine.execute(sys.executable, "-c", MEASURE, *command).stdout.split())
    return wall, cpu, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def compare(folder, name, url):
    runs = {"bare query and SHA-256": [], "first refresh": [], "refresh, nothing changed": []}
    for run in range(RUNS):
        machine = Machine(folder / f"{name}-{run}")
        machine.env["DB_URL"] = url
        source = f'[wiki.sources.blog]\nkind = "sql"\nurl = "${{DB_URL}}"\nquery = "{QUERY}"\n'
        machine.write(".agents/harness.toml", source)
        commands = [
            (sys.executable, "-c", BARE[name] + HASHING, url, QUERY),
            *[(*COMMAND, "wiki", "refresh")] * 2,
        ]
        for results, command in zip(runs.values(), commands, strict=True):
            results.append(measure(machine, *command))
    medians = {
        step: [statistics.median(column) for column in zip(*rows, strict=True)] for step, rows in runs.items()
    }
    bare_wall, bare_cpu, _ = medians["bare query and SHA-256"]
    for step, (wall, cpu, peak) in medians.items():
        times = f"{wall:.2f} s ({wall / bare_wall:.1f}×) | {cpu:.2f} s ({cpu / bare_cpu:.1f}×)"
        print(f"| {name} | {step} | {times} | {peak:.0f} MB |", flush=True)
    return machine.home / ".agents/knowledge/state"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=50_000)
    parser.add_argument("--no-postgres", action="store_true")
    options = parser.parse_args()
    print("| Database | Step | Wall | CPU | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        state = compare(folder, "SQLite", fill_sqlite(folder, options.articles))
        if not options.no_postgres:
            with running_postgres() as server:
                compare(folder, "PostgreSQL", fill_postgres(server, options.articles))
        assert json.loads((state / "sync-queue.json").read_bytes())["count"] == options.articles
        print(
            "\n"
            + ", ".join(
                f"{path.name}: {path.stat().st_size / 1e6:.1f} MB" for path in sorted(state.iterdir())
            )
        )


if __name__ == "__main__":
    main()
