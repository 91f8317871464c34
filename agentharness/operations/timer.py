"""The timer behind `sync --every`: a systemd user timer, or a launchd agent on macOS."""

import os
import plistlib
import pwd
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial

from agentharness.changes.files import Files
from agentharness.changes.plan import Action, Change, Plan
from agentharness.errors import HarnessError, UsageError
from agentharness.home import LAUNCHER, Home

NAME = "agentharness-sync"
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_INTERVAL = re.compile(r"(\d{1,7}) ?(s|sec|second|m|min|minute|h|hr|hour|d|day)s?(?<!ms)")
_SHORTEST, _LONGEST = 60, 7 * 86400
_ANSWER_SECONDS = 30

_HEADER = (
    "# Written by `agentharness sync --every`. Put your own settings in a drop-in: systemctl --user edit"
)
_SERVICE = """{header} {name}.service
[Unit]
Description=Sync the agent harness

[Service]
Type=oneshot
ExecStart=%h/{launcher} sync --yes
Environment="PATH={path}"
TimeoutStartSec=30min
Nice=10
"""
_TIMER = """{header} {name}.timer
[Unit]
Description=Sync the agent harness every {every}

[Timer]
OnActiveSec=1min
OnUnitInactiveSec={seconds}s
AccuracySec=10s

[Install]
WantedBy=timers.target
"""


def plan_timer(home: Home, files: Files, every: str) -> Plan:
    """`every` is an interval such as `15m`, or `off`."""
    seconds = None if every.strip().lower() == "off" else _seconds(every)
    return (_plan_launchd if sys.platform == "darwin" else _plan_systemd)(home, files, seconds)


def _plan_systemd(home: Home, files: Files, seconds: int | None) -> Plan:
    # Not XDG_CONFIG_HOME: systemd starts before the shell that sets it.
    folder = home.path / ".config/systemd/user"
    service, timer = folder / f"{NAME}.service", folder / f"{NAME}.timer"
    enabled = folder / "timers.target.wants" / timer.name
    runtime = home.env.get("XDG_RUNTIME_DIR")
    running = bool(runtime and files.kind(f"{runtime}/systemd/private"))
    systemctl = partial(_call, home, "systemctl", "--user")
    reload = Action("reload systemd's user units", partial(systemctl, "daemon-reload"), after_files=True)
    if seconds is None:
        removal = Plan(files.remove(path) for path in (enabled, timer, service))
        stop = Action("stop the timer", partial(systemctl, "stop", timer.name, check=False))
        return _turned_off(removal, [stop, reload] if running else [])
    values = {"header": _HEADER, "name": NAME, "launcher": LAUNCHER, "seconds": seconds}
    path = re.sub(r'["\\]', r"\\\g<0>", _search_path(home)).replace("%", "%%")
    units = Plan(
        [
            files.write(service, _SERVICE.format(**values, path=path)),
            files.write(timer, _TIMER.format(**values, every=_short(seconds))),
            files.link(enabled, f"../{timer.name}"),
        ]
    )
    if not running:
        return units + Plan(
            done=[f"Wrote {home.show(timer)}."],
            notes=[
                "The timer is NOT running: no systemd user session was found. Do one of these:",
                "  On a server, run `sudo loginctl enable-linger $USER`, then log in again.",
                "  On WSL, put `systemd=true` under `[boot]` in /etc/wsl.conf, then restart WSL.",
                "  Without systemd, add this line with `crontab -e`:",
                f"    {_cron_line(home, seconds)}",
            ],
        )
    start = Action("start the timer", partial(systemctl, "restart", timer.name), after_files=True)
    lingers = files.kind(f"/var/lib/systemd/linger/{home.env.get('USER')}")
    return units + Plan(
        [reload, start],
        done=[f"Syncing every {_short(seconds)}. Its log: journalctl --user -u {NAME}"],
        notes=[] if lingers else ["It stops when you log out. On a server, run `loginctl enable-linger`."],
    )


def _plan_launchd(home: Home, files: Files, seconds: int | None) -> Plan:
    agent = home.path / f"Library/LaunchAgents/{NAME}.plist"
    log = home.path / f"Library/Logs/{NAME}.log"
    domain = f"gui/{os.getuid()}"
    # launchd serves the account, whatever HOME says, so a trial in another home must not reach it.
    running = files.real(pwd.getpwuid(os.getuid()).pw_dir) == files.real(home.path)
    launchctl = partial(_call, home, "launchctl")
    stop = Action("stop the timer", partial(launchctl, "bootout", f"{domain}/{NAME}", check=False))
    if seconds is None:
        return _turned_off(Plan([files.remove(agent)]), [stop] if running else [])
    job = {
        "Label": NAME,
        "ProgramArguments": [str(home.launcher), "sync", "--yes"],
        "EnvironmentVariables": {"PATH": _search_path(home)},
        "StartInterval": seconds,
        "RunAtLoad": True,
        "ProcessType": "Background",
        "StandardErrorPath": str(log),
    }
    # launchd refuses an agent that others may write to.
    written = files.write(agent, plistlib.dumps(job), mode=0o644)
    if not running:
        note = "The timer is NOT running: HOME is not this account's own home, where launchd looks."
        return Plan([written], done=[f"Wrote {home.show(agent)}."], notes=[note])
    start = Action("start the timer", partial(launchctl, "bootstrap", domain, str(agent)), after_files=True)
    return Plan([stop, written, start], done=[f"Syncing every {_short(seconds)}. Its log: {home.show(log)}"])


def _turned_off(removal: Plan, actions: list[Change]) -> Plan:
    if not removal.changes:
        return Plan(done=["There is no timer on this machine."])
    return removal + Plan(actions, done=["Removed the timer."])


def _seconds(every: str) -> int:
    found = _INTERVAL.fullmatch(every.strip().lower())
    seconds = int(found[1]) * _UNITS[found[2][0]] if found else 0
    if not _SHORTEST <= seconds <= _LONGEST:
        raise UsageError(
            f"cannot sync every {every!r}", "give an interval from 1m to 7d, such as 15m or 2h, or `off`"
        )
    return seconds


def _short(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in reversed(_UNITS.items()) if seconds % size == 0)


def _search_path(home: Home) -> str:
    """A timer starts with a bare PATH, on which git and its credential helpers may not be."""
    git = shutil.which("git", path=home.env.get("PATH")) or "/usr/bin/git"
    usual = ["/opt/homebrew/bin"] * (sys.platform == "darwin") + ["/usr/local/bin", "/usr/bin", "/bin"]
    return ":".join(dict.fromkeys([os.path.dirname(os.path.abspath(git)), *usual]))


def _cron_line(home: Home, seconds: int) -> str:
    """Cron counts within the hour, the day or the month, so this may run sooner than asked, never later."""
    minutes, hours, days = seconds // 60, seconds // 3600, seconds // 86400
    when = f"0 0 */{days} * *" if days else f"0 */{hours} * * *" if hours else f"*/{minutes} * * * *"
    path = shlex.quote(_search_path(home)).replace("%", r"\%")
    return f"{when} PATH={path} ~/{LAUNCHER} sync --yes >/dev/null"


def _call(home: Home, *command: str, check: bool = True) -> None:
    try:
        result = subprocess.run(
            command, env=home.env, input=b"", capture_output=True, timeout=_ANSWER_SECONDS
        )
        if not result.returncode:
            return
        complaint = result.stderr.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        complaint = str(error)
    if check:
        raise HarnessError(
            f"the timer's files are in order, but `{shlex.join(command)}` failed",
            "run that from a login session of your own, or log out and in again",
            complaint.splitlines(),
        )
