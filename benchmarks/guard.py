"""The guard beside Kingfisher and detect-secrets: what each finds, flags wrongly and costs.

Usage: python benchmarks/guard.py [--peers BIN] [--labelled DIR]... [--clean DIR]

BIN holds the peers, from `pip install kingfisher-bin detect-secrets`; the default is PATH. Each runs with
live validation off and, where `unshare` allows, with no network. A labelled folder holds labels.json, as
guard_corpus.py writes it; three seeds of that corpus are always scored.
The clean folder holds public notes, which are sampled. Times are wall, with CPU in brackets.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from base64 import b64encode
from pathlib import Path

SEEDS = (1, 2, 3)
# Kingfisher starts more slowly and reads faster, so the size of the sample decides between us.
CLEAN_SAMPLE_MEGABYTES = (2, 10)
RUNS = 9
# A scanner that takes longer is run only once.
SLOW_SECONDS = 10
LONG_LINES = {"spaces": b" ", "`password `": b"password ", "`token=`": b"token=", "random base64": None}


def scanners(peers):
    """Each one's command, and a reader of the paths that it flags."""
    kingfisher = "scan . --no-validate --no-update-check --no-dedup --git-history none --quiet --format jsonl"
    return {
        "agentharness": (
            [Path(sys.executable).with_name("agentharness"), "scan", "--json", "."],
            lambda output: [finding["path"] for finding in json.loads(output)["findings"]],
        ),
        "Kingfisher": (
            [_program("kingfisher", peers), *kingfisher.split()],
            lambda output: [row["finding"]["path"] for row in _json_lines(output) if "finding" in row],
        ),
        "detect-secrets": (
            [_program("detect-secrets", peers), "scan", "--no-verify", "--all-files", "."],
            lambda output: list(json.loads(output)["results"]),
        ),
    }


def _program(name, peers):
    return shutil.which(name, path=peers) or sys.exit(f"{name} was not found: see --help")


def _json_lines(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def run(scanner, folder, home):
    """The names of the flagged files, the wall time and the CPU time."""
    command, flagged_in = scanner
    offline = ["unshare", "-rn"] if shutil.which("unshare") and not os.system("unshare -rn true") else []
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    before, started = os.times(), time.perf_counter()
    result = subprocess.run([*offline, *command], cwd=folder, env=env, capture_output=True, text=True)
    after, wall = os.times(), time.perf_counter() - started
    if result.returncode not in (0, 1, 200):
        sys.exit(f"{command[0]} failed: {result.stderr}")
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return {Path(path).name for path in flagged_in(result.stdout)}, wall, seconds


def measure(tools, folder, home):
    """What each flags, and its median times. Round by round, so that all share a busy moment."""
    samples = [[] for _ in tools]
    for _ in range(RUNS):
        for scanner, runs in zip(tools, samples, strict=True):
            if not runs or runs[0][1] < SLOW_SECONDS:
                runs.append(run(scanner, folder, home))
    medians = [[statistics.median(one[field] for one in runs) for field in (1, 2)] for runs in samples]
    return [runs[0][0] for runs in samples], [f"{wall:.2f} s ({cpu:.2f})" for wall, cpu in medians]


def gather(sets, folder):
    """Copies labelled sets into one folder. Gives each file's new name, and whether it holds a secret."""
    folder.mkdir()
    labels = {}
    for index, source in enumerate(sets):
        for label in json.loads((source / "labels.json").read_text()):
            name = f"{index}-{Path(label['path']).name}"
            shutil.copy(source / label["path"], folder / name)
            labels[name] = label["is_secret"]
    return labels


def sample(clean, folder, megabytes):
    folder.mkdir()
    paths = sorted(path for path in clean.rglob("*") if path.is_file())
    step = max(1, round(sum(path.stat().st_size for path in paths) / (megabytes * 1e6)))
    for index, path in enumerate(paths[::step]):
        shutil.copy(path, folder / f"{index}{path.suffix}")
    return f"{len(paths[::step]):,} files, {sum(path.stat().st_size for path in paths[::step]) / 1e6:.0f} MB"


def share(flagged, labels, is_secret):
    names = [name for name in labels if labels[name] == is_secret]
    return f"{len(flagged.intersection(names)) / len(names):.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers", type=os.path.abspath)
    parser.add_argument("--labelled", type=Path, action="append", default=[])
    parser.add_argument("--clean", type=Path)
    args = parser.parse_args()
    tools = scanners(args.peers)
    with tempfile.TemporaryDirectory() as scratch:
        home, note = Path(scratch), Path(scratch, "note")

        def each(folder):
            return measure(tools.values(), folder, home)

        def row(title, cells):
            print(f"| {title} | {' | '.join(cells)} |", flush=True)

        row("", tools)
        print("|---" * (len(tools) + 1) + "|")
        note.mkdir()
        (note / "note.md").write_text(
            "# Deploys\n\nThe API key is in the keyring. Ask before Friday.\n" * 160
        )
        run(tools["Kingfisher"], note, home)  # It compiles its rules once.
        row("One 10 KB note", each(note)[1])
        for seed in SEEDS:
            generator = [sys.executable, Path(__file__).with_name("guard_corpus.py"), "--seed", str(seed)]
            subprocess.run([*generator, home / str(seed)], check=True, stdout=subprocess.DEVNULL)
        for title, sets in {
            "Corpus": [home / str(seed) for seed in SEEDS],
            "Labelled": args.labelled,
        }.items():
            if labels := gather(sets, home / title):
                (flagged, times), secrets = each(home / title), sum(labels.values())
                row(f"{title}: found, of {secrets:,}", [share(found, labels, True) for found in flagged])
                false = [share(found, labels, False) for found in flagged]
                row(f"{title}: flagged, of {len(labels) - secrets:,} look-alikes", false)
                row(f"{title}: time", times)
        for megabytes in CLEAN_SAMPLE_MEGABYTES if args.clean else ():
            folder = home / f"clean-{megabytes}"
            size, (flagged, times) = sample(args.clean, folder, megabytes), each(folder)
            row(f"Public notes, {size}: flagged", [str(len(found)) for found in flagged])
            row(f"Public notes, {size}: time", times)
        for title, unit in LONG_LINES.items():
            unit = unit or b64encode(os.urandom(7_500_000))
            (note / "note.md").write_bytes(unit * (10_000_000 // len(unit)))
            row(
                f"A 10 MB line of {title}",
                [f"{run(tools['agentharness'], note, home)[1]:.1f} s", "", ""],
            )


if __name__ == "__main__":
    main()
