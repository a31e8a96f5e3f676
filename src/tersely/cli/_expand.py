from typing import Any

import click

import tersely
from tersely.cli._io import write_text
from tersely.cli._options import location_of, store_options
from tersely.integrations import stats
from tersely.integrations.originals import Originals
from tersely.store import Store


@click.command()
@click.argument("ref")
@click.option("--lines", help='Lines of the original, such as "120-180".')
@click.option("--grep", help="The lines that match this regular expression.")
@click.option("--path", help='A place in JSON, such as "items[3].name".')
@click.option("--query", "-q", help="The parts that best answer this.")
@click.option("--page", type=click.IntRange(1), help="Which page to show, from 1.")
@click.option("--budget", "-b", type=click.IntRange(1), help="Tokens on a page.")
@store_options
def expand(ref: str, store: Store, **options: Any) -> None:
    """Show the original of a text that was cut, a page at a time."""
    originals = Originals(store, location_of(store))
    text = tersely.expand(originals, ref, **{name: value for name, value in options.items() if value})
    write_text(text)
    stats.record_expansion(ref, tersely.count_tokens(text))
