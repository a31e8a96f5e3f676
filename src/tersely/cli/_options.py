"""Options that several commands take."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from tersely.integrations.originals import open_store
from tersely.store import DEFAULT_NAMESPACE, SQLiteStore, Store

query_option = click.option("--query", "-q", help="What the reader needs from the text.")
budget_option = click.option(
    "--budget", "-b", type=click.IntRange(1), help="Cut to this many tokens. Without it, nothing is lost."
)
kind_option = click.option(
    "--kind", help="json, csv, log, diff, grep, listing, prose, html, code or text. Detected by default."
)
result_budget_option = click.option(
    "--result-budget",
    type=int,
    metavar="TOKENS",
    help="Cut a tool result to this size, where the model has the expand tool. "
    "By default, the settings file or the kind of result decides.",
)
exclude_tools_option = click.option(
    "--exclude-tool",
    "exclude_tools",
    multiple=True,
    metavar="NAME",
    help="Leave this tool's results alone. Repeatable.",
)


def location_of(store: Store) -> str:
    """Where the command's store is, from any folder."""
    as_given: str = click.get_current_context().params["store"]
    return str(store.path) if isinstance(store, SQLiteStore) else as_given


def store_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --store and --namespace, and pass the command its `store`."""

    @click.option(
        "--store",
        envvar="TERSELY_STORE",
        show_envvar=True,
        metavar="FILE|URL",
        help="Where originals are kept: an SQLite file, or a redis://, rediss:// or unix:// URL. "
        "By default, a file in your data folder.",
    )
    @click.option(
        "--namespace",
        default=DEFAULT_NAMESPACE,
        envvar="TERSELY_NAMESPACE",
        show_envvar=True,
        help="Keeps these originals apart from others in the store.",
    )
    @wraps(command)
    def with_store(store: str | None, namespace: str, **arguments: Any) -> None:
        command(store=open_store(store, namespace), **arguments)

    return with_store
