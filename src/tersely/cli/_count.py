from typing import BinaryIO

import click

from tersely._tokens import DEFAULT_ENCODING, ENCODINGS, count_tokens
from tersely.cli._io import file_argument, read_text


@click.command()
@file_argument
@click.option("--encoding", type=click.Choice(ENCODINGS), default=DEFAULT_ENCODING, show_default=True)
def count(file: BinaryIO, encoding: str) -> None:
    """Count the tokens in FILE, or standard input."""
    click.echo(count_tokens(read_text(file), encoding=encoding))
