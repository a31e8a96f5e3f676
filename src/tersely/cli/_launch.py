import os
import signal
import sys
from contextlib import suppress

import click

from tersely.cli._options import exclude_tools_option, location_of, result_budget_option, store_options
from tersely.cli._running import Process, become
from tersely.integrations import settings
from tersely.integrations.launch import Setup, Unsupported, find_agent, prepared
from tersely.store import Store


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="claude|codex|gemini|opencode [ARGUMENTS]...")
@click.option(
    "--upstream", metavar="URL", help="The provider's origin. By default, the one the agent would use."
)
@result_budget_option
@exclude_tools_option
@store_options
def launch(
    command: tuple[str, ...],
    upstream: str | None,
    result_budget: int | None,
    exclude_tools: tuple[str, ...],
    store: Store,
) -> None:
    """Run a coding agent with its tool results compressed.

    The agent goes through a private proxy, and gets one more tool, with which the model can read what was
    cut. None of your settings files is changed. Put -- before the agent's name.
    """
    as_it_is = [find_agent(command[0]), *command[1:]]
    setup = None if settings.is_off() else _setup(store, result_budget, exclude_tools)
    if setup is None and upstream is None:
        become(as_it_is)
    try:
        with prepared(command, upstream, setup) as session:
            _say(*session.notes)
            session.notes.clear()
            os.environ.update(session.environment)
            process = _start(session.command)
            status = process.wait()
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # people press Ctrl-C once more than it takes
    except Unsupported as obstacle:
        if upstream is not None:  # alone, the agent would send its requests elsewhere
            raise
        _say(f"{obstacle} {command[0]} runs without tersely.")
        become(as_it_is)
    if setup:
        _say(*session.notes, session.summary())  # only now, since the agent had the screen
    process.die_if_interrupted()
    sys.exit(status)


def _setup(store: Store, result_budget: int | None, exclude_tools: tuple[str, ...]) -> Setup:
    chosen = settings.load(result_budget=result_budget, exclude_tools=exclude_tools)
    return Setup(
        location_of(store),
        store.namespace,
        chosen.result_budget,
        chosen.tool_budgets,
        chosen.exclude_tools,
        chosen.keep_days,
        chosen.ranker,
    )


def _start(command: list[str]) -> Process:
    try:
        return Process(command)
    except OSError as error:
        raise click.ClickException(f"Cannot start {command[0]}: {error.strerror}.") from None


def _say(*lines: str) -> None:
    with suppress(OSError):  # the terminal may be gone, and the agent's status still counts
        for line in lines:
            click.echo(f"tersely: {line}", err=True)
