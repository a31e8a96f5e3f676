from typing import BinaryIO

import click

import tersely
from tersely.cli._io import file_argument, json_option, left_alone, read_text, write_result
from tersely.cli._options import budget_option, kind_option, query_option, store_options
from tersely.integrations import settings
from tersely.store import Store


@click.command()
@file_argument
@query_option
@budget_option
@kind_option
@click.option("--ranker", metavar="NAME", help="Rank by meaning too: local, local:MODEL or MODULE:NAME.")
@json_option
@store_options
def compress(
    file: BinaryIO,
    query: str | None,
    budget: int | None,
    kind: str | None,
    ranker: str | None,
    as_json: bool,
    store: Store,
) -> None:
    """Compress FILE, or standard input.

    The text goes to standard output and the saving to standard error.
    """
    text = read_text(file)
    if settings.is_off():
        result = left_alone(text, "text")
    else:
        chosen = settings.ranker_named(ranker or settings.load().ranker) if query and budget else None
        result = tersely.compress(text, query=query, budget=budget, kind=kind, store=store, ranker=chosen)
    write_result(
        result.text, result, as_json=as_json, kind=result.kind, lossless=result.lossless, ref=result.ref
    )
