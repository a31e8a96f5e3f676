import re
from datetime import timedelta

import click

from tersely.cli._options import store_options
from tersely.store import Store

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _age(context: click.Context, parameter: click.Parameter, text: str) -> timedelta:
    match = re.fullmatch(r"([0-9]{1,6})([smhdw]?)", text)
    if not match:
        raise click.BadParameter(f"{text!r} is no age. Write it like 90m, 12h or 30d.")
    return timedelta(**{_UNITS[match[2] or "d"]: int(match[1])})


@click.command()
@click.option(
    "--older-than",
    default="30d",
    show_default=True,
    callback=_age,
    metavar="AGE",
    help="Such as 90m, 12h or 30d. 0 deletes everything.",
)
@store_options
def prune(older_than: timedelta, store: Store) -> None:
    """Delete old originals from the store. Their references stop working."""
    deleted = store.prune(older_than)
    click.echo(f"Deleted {deleted} {'entry' if deleted == 1 else 'entries'}.")
