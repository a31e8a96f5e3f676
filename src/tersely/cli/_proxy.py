import os
import sys
from functools import partial
from pkgutil import resolve_name
from typing import Any

import click
from click.core import ParameterSource

from tersely._errors import ConfigError
from tersely.cli._options import exclude_tools_option, result_budget_option, store_options
from tersely.integrations import settings
from tersely.store import BoundedStore, Store


@click.command(context_settings={"show_default": True})
@click.option(
    "--upstream", required=True, metavar="URL", help="The provider, such as https://api.openai.com."
)
@click.option("--port", default=8787, type=click.IntRange(0, 65535), help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option(
    "--tls",
    nargs=2,
    type=click.Path(exists=True),
    metavar="CERT KEY",
    help="Serve HTTPS with these PEM files.",
)
@result_budget_option
@exclude_tools_option
@click.option("--max-body-mb", default=64, type=click.IntRange(1), help="A larger request gets a 413.")
@click.option(
    "--shutdown-seconds",
    default=25,
    type=click.IntRange(0),
    help="How long replies may go on after a signal.",
)
@click.option(
    "--stage", metavar="MODULE:NAME", help="Run this stage of yours, or the one that NAME() returns."
)
@click.option("--use-env-proxy", is_flag=True, help="Reach the upstream as HTTPS_PROXY and NO_PROXY say.")
@click.option("--no-disk", is_flag=True, help="Keep nothing on disk: no store, so no cuts, and no stats.")
@click.option("--cache", is_flag=True, help="Add the cache marks that Anthropic and Bedrock need.")
@click.option("--defer-tools", is_flag=True, help="Have the provider load many tool definitions on demand.")
@click.option("--shadow", is_flag=True, help="Send everything unchanged, and count what would be saved.")
@click.option(
    "--holdout",
    default=0.0,
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Leave this share of the conversations alone, for `tersely stats` to compare.",
)
@store_options
def proxy(
    upstream: str,
    port: int,
    host: str,
    tls: tuple[str, str] | None,
    result_budget: int | None,
    exclude_tools: tuple[str, ...],
    max_body_mb: int,
    shutdown_seconds: int,
    stage: str | None,
    use_env_proxy: bool,
    no_disk: bool,
    cache: bool,
    defer_tools: bool,
    shadow: bool,
    holdout: float,
    store: Store,
) -> None:
    """Compress the tool results in requests on their way to a provider.

    Point a client's base URL here. The request's path is appended to the upstream's. Nothing is lost
    unless the request offers the expand tool.

    The health check is /_tersely/health, and Prometheus metrics are at /_tersely/metrics.
    """
    from tersely.conversation import StableCompressor
    from tersely.integrations.proxy import serve

    chosen = settings.Settings()
    if stage:
        _refuse("--stage, which brings its own", "result_budget", "exclude_tools", "store", "namespace")
    elif not settings.is_off():
        chosen = settings.load(result_budget=result_budget, exclude_tools=exclude_tools)
    if no_disk:
        _refuse("--no-disk", "store", "result_budget", "holdout")
    if shadow:
        _refuse("--shadow", "holdout")
        store = BoundedStore()  # nothing is sent smaller, so nothing may be on record as sent
    ours = StableCompressor(
        None if no_disk else store,
        result_budget=chosen.result_budget,
        tool_budgets=chosen.tool_budgets,
        exclude_tools=chosen.exclude_tools,
        ranker=settings.ranker_named(chosen.ranker),
    )
    serve(
        upstream,
        _load(stage) if stage else ours,
        host=host,
        port=port,
        tls=tls,
        max_body=max_body_mb << 20,
        shutdown_seconds=shutdown_seconds,
        announce=partial(click.echo, err=True),
        command=None if no_disk else "proxy",
        use_env_proxy=use_env_proxy,
        expects_cuts=result_budget is not None,
        cache=cache,
        defer_tools=defer_tools,
        shadow=shadow,
        holdout=holdout,
    )


def _refuse(beside: str, *names: str) -> None:
    """An option that would have no effect is a mistake."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} cannot be used with {beside}.")


def _load(name: str) -> Any:
    if name.count(":") != 1 or not all(name.split(":")):
        raise click.UsageError(f"--stage takes MODULE:NAME, such as my_stages:stage, not {name!r}.")
    sys.path.append(os.getcwd())  # last, so that no file there can stand in for a library
    try:
        found = resolve_name(name)
        makes_one = isinstance(found, type) or (callable(found) and not hasattr(found, "process"))
        return found() if makes_one else found
    except Exception as error:
        raise ConfigError(f"Cannot load the stage {name}. {type(error).__name__}: {error}") from error
