"""`search`."""

from collections.abc import Iterator
from pathlib import Path

import click

from agentharness.cli.app import App, reports
from agentharness.cli.root import root_option
from agentharness.operations.search import MODES, search_notes
from agentharness.search.excerpt import excerpt
from agentharness.search.ranking import Hit


# `--force` is a fair thing to look for.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1)
@click.option("--limit", type=int, default=10, show_default=True, metavar="N", help="How many passages.")
@click.option(
    "--mode", type=click.Choice(MODES), default="auto", help="What to go by. auto combines them all."
)
@click.option("--tag", "tags", multiple=True, metavar="T", help="Only notes with this tag. Repeatable.")
@root_option
@reports
@click.pass_obj
def search(
    app: App, query: tuple[str, ...], limit: int, mode: str, tags: tuple[str, ...], root: Path
) -> None:
    """Find passages in the notes. QUERY is plain text: no sign in it is an operator."""
    words = " ".join(query)
    hits = search_notes(app.home, root, words, limit=limit, mode=mode, tags=tags, warn=app.note)
    app.report({"hits": [hit._asdict() for hit in hits]}, _lines(hits, words))
    if not (hits or app.json):
        app.note("Nothing found.")


def _lines(hits: list[Hit], query: str) -> Iterator[str]:
    for hit in hits:
        lines = f"{hit.line}-{hit.end_line}" if hit.end_line > hit.line else hit.line
        remark = "  (linked)" if hit.matched == ("link",) else ""
        yield f"{hit.path}:{lines}  {hit.heading}".rstrip() + remark
        if hit.text:
            yield f"  {excerpt(hit.text, query)}"
