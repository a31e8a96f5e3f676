from functools import partial

import click

from tersely.cli._options import exclude_tools_option, result_budget_option, store_options
from tersely.store import Store


@click.command(context_settings={"show_default": True})
@click.option(
    "--upstream", required=True, metavar="URL", help="The provider, such as https://api.openai.com."
)
@click.option("--port", default=8787, type=click.IntRange(0, 65535), help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@result_budget_option
@exclude_tools_option
@click.option("--max-body-mb", default=64, type=click.IntRange(1), help="A larger request gets a 413.")
@click.option(
    "--shutdown-seconds",
    default=25,
    type=click.IntRange(0),
    help="How long replies may go on after a signal.",
)
@store_options
def proxy(
    upstream: str,
    port: int,
    host: str,
    result_budget: int,
    exclude_tools: tuple[str, ...],
    max_body_mb: int,
    shutdown_seconds: int,
    store: Store,
) -> None:
    """Compress the tool results in requests on their way to a provider.

    Point a client's base URL here. The request's path is appended to the upstream's. Nothing is lost
    unless the request offers the expand tool.

    The health check is /_tersely/health, and Prometheus metrics are at /_tersely/metrics.
    """
    from tersely.conversation import StableCompressor
    from tersely.integrations.proxy import serve

    serve(
        upstream,
        StableCompressor(store, result_budget=result_budget, exclude_tools=exclude_tools),
        host=host,
        port=port,
        max_body=max_body_mb << 20,
        shutdown_seconds=shutdown_seconds,
        announce=partial(click.echo, err=True),
    )
