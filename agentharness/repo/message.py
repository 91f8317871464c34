"""Commit messages: what changed, on which machine, by which agent."""

from collections.abc import Iterable

from agentharness.home import HARNESS, Home

SKELETON_TRAILER = "Skeleton: "
_VERBS = {"added": "add", "changed": "update", "deleted": "remove", "untracked": "untrack"}
_NAMES_IN_SUBJECT = 3


def summary_of(changes: dict[str, str]) -> str:
    """Such as "Add rules/reviews.md, update skills/deploy and 2 more"."""
    subjects: dict[str, str] = {}
    for path, change in changes.items():
        parts = path.removeprefix(f"{HARNESS}/").split("/")
        name = "/".join(parts[:2] if parts[0] in ("skills", "projects") else parts)
        is_side_file = name != "/".join(parts) and parts[-1] not in ("SKILL.md", "OVERVIEW.md")
        if not (is_side_file and name in subjects):
            subjects[name] = _VERBS["changed" if is_side_file else change]
    words, last_verb = [], ""
    for name, verb in sorted(subjects.items(), key=lambda item: item[1])[:_NAMES_IN_SUBJECT]:
        words.append(name if verb == last_verb else f"{verb} {name}")
        last_verb = verb
    more = len(subjects) - len(words)
    text = ", ".join(words) + (f" and {more:,} more" if more else "")
    return text[:1].upper() + text[1:]


def signed(home: Home, text: str, agent: str = "", skeleton: Iterable[str] = ()) -> str:
    """`skeleton` names the files that the user has not touched, which yield when two histories are joined."""
    trailers = [f"Machine: {home.machine}", *(SKELETON_TRAILER + path for path in sorted(skeleton))]
    if agent.strip():
        trailers.insert(1, f"Agent: {' '.join(agent.split())}")
    return f"{text.strip()}\n\n" + "".join(f"{trailer}\n" for trailer in trailers)
