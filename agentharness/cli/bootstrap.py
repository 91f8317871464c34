import click

from agentharness.changes.applier import carry_out, describe
from agentharness.changes.files import Files
from agentharness.changes.plan import Plan
from agentharness.cli import prompts
from agentharness.cli.app import App, writes
from agentharness.config import Config
from agentharness.operations import bootstrap as steps
from agentharness.operations.pull import start_pull
from agentharness.operations.skeleton import SOUL, USER, Answers, is_free
from agentharness.operations.sync import push
from agentharness.repo import transport
from agentharness.repo.store import Repo
from agentharness.repo.transport import Remote
from agentharness.text import first_few
from agentharness.tools.catalog import dispatcher_paths, load_tools


@click.command()
@click.option("--remote", "url", metavar="URL", help="Join this harness, or push to it if it is empty.")
@click.option("--tool", "tools", metavar="NAME", multiple=True, help="A tool to render for. Repeat for more.")
@click.option("--name", help="Your name, for USER.md.")
@click.option("--about", metavar="TEXT", help="What you do, for USER.md.")
@click.option("--style", metavar="TEXT", help="How you like answers, for SOUL.md.")
@writes
@click.pass_obj
def bootstrap(app: App, /, url: str | None, tools: tuple[str, ...], **given: str | None) -> None:
    """Set up this machine, or join a remote harness.

    Keeps whatever the home already holds. Run again, it only repairs what is missing.
    """
    home = app.home
    tools = tuple(dict.fromkeys(name.strip().lower() for tool in tools for name in tool.split(",")))
    steps.check_tools(home, Files(), tools)
    with steps.prepared_repo(home, dry_run=app.dry_run) as repo:
        first_time = not steps.is_set_up(repo)
        if first_time and url is None and not repo.has_remote:
            url = prompts.ask(app, "Git URL of your harness, or of an empty private repo (optional):")
        remote = _new_remote(app, repo, url)
        plan = (
            _join(app, repo, remote, tools)
            if remote and remote.tip and not repo.git.resolve("HEAD")
            else None
        )
        if not plan:
            # On a join, the remote's USER.md and SOUL.md are the answers.
            ask = first_time and not (remote and remote.tip)
            answers = _answers(app, repo, tools, given, ask=ask) if first_time else Answers(tools=tools)
            plan = carry_out(
                home, lambda files: steps.plan_setup(repo, files, answers), "bootstrap", dry_run=app.dry_run
            )
            plan += _connect(app, repo, remote) if remote else Plan()
        elif not app.dry_run:
            plan += carry_out(home, lambda files: steps.plan_repair(repo, files), "bootstrap")
    if not app.dry_run:
        plan.done += _welcome(app, repo) if first_time else [] if remote else _repairs(app, plan)
    app.show(plan)


def _new_remote(app: App, repo: Repo, url: str | None) -> Remote | None:
    url = transport.checked_url(repo, url) if url else None
    if not url or (url == repo.remote_url and repo.remote_head and steps.is_set_up(repo)):
        return None
    prompts.announce(app, "Asking the remote")
    return transport.fetch(repo, url)


def _answers(
    app: App, repo: Repo, tools: tuple[str, ...], given: dict[str, str | None], *, ask: bool
) -> Answers:
    home, files = app.home, Files()
    proposed = steps.proposed_answers(repo, files)

    def answer(key: str, path: str, question: str) -> str:
        default: str = getattr(proposed, key)
        if (text := given[key]) is not None:
            return text
        return prompts.ask(app, question, default) if ask and is_free(home, files, path) else default

    name = answer("name", USER, "Your name:")
    about = answer("about", USER, "What do you do? (optional)")
    style = answer("style", SOUL, "How do you like answers? Language, length, tone (optional):")
    if ask and not tools:
        tools = tuple(prompts.choose_many(app, "Which tools?", list(load_tools(home, files)), proposed.tools))
    return Answers(name, about, style, tools or proposed.tools)


def _join(app: App, repo: Repo, remote: Remote, tools: tuple[str, ...]) -> Plan | None:
    waiting = start_pull(repo, Files(), remote.tip).plan().waiting
    app.note(*(line for path, item in waiting.items() for line in item.shown(repo, path)))
    accept = bool(waiting) and prompts.confirm(app, "Accept these on this machine?", default=True)
    trusted = {path: item.new.blob for path, item in waiting.items() if accept}

    def planner(files: Files) -> Plan:
        joined = steps.plan_join(repo, files, remote, tools, trusted)
        return joined + steps.remembering(repo, remote) if joined else Plan()

    plan = carry_out(app.home, planner, "bootstrap", dry_run=app.dry_run)
    return plan if plan.changes else None


def _connect(app: App, repo: Repo, remote: Remote) -> Plan:
    """The harness has a commit of its own by now."""
    if remote.tip and not app.dry_run:
        return _join(app, repo, remote, ()) or Plan()
    plan = carry_out(app.home, lambda _: steps.remembering(repo, remote), "bootstrap", dry_run=app.dry_run)
    return plan if app.dry_run else plan + push(app.home)


def _welcome(app: App, repo: Repo) -> list[str]:
    home, files = app.home, Files()
    dispatchers = dispatcher_paths(home, files)
    rendered = [f"  {home.show(dispatchers[t])}" for t in Config.load(home, files).tools if t in dispatchers]
    last = "agentharness sync" if repo.has_remote else "agentharness remote URL && agentharness sync"
    return [
        "Your tools now read it through:",
        *rendered,
        "",
        "Next:",
        "  agentharness project add PATH    describe a project to your agents",
        "  agentharness new rule NAME       add a rule, then `agentharness render`",
        f"  {last}",
    ]


def _repairs(app: App, plan: Plan) -> list[str]:
    home = app.home
    in_repo = [f"write {home.show(edit.path)}" for edit in plan.edits if home.repo.name in edit.path.parts]
    if repairs := describe(home, plan.changes) + in_repo:
        return ["Repaired:", *(f"  {line}" for line in first_few(repairs))]
    return ["Already set up; nothing to repair."]
