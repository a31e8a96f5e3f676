import json
import math

import click

from tersely.integrations.stats import read
from tersely.integrations.stats.report import as_data, as_tables


def _price(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise click.BadParameter(f"{value} is no multiple of a price.")
    return value


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print every day and tool as JSON.")
@click.option("--cache-read", type=float, callback=_price, help="As a multiple of the input price.")
@click.option("--cache-write", type=float, callback=_price, help="As a multiple of the input price.")
def stats(as_json: bool, cache_read: float | None, cache_write: float | None) -> None:
    """Show what launch, proxy, mcp and run have saved, by day and by tool.

    Only counts and tool names are kept, in a file on this machine.
    """
    data = as_data(read(), cache_read=cache_read, cache_write=cache_write)
    click.echo(json.dumps(data, indent=2) if as_json else as_tables(data))
