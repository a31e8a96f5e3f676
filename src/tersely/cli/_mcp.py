import logging
import os
import sys
from functools import partial
from pathlib import Path

import click

from tersely._report import Report
from tersely.cli._options import exclude_tools_option, location_of, result_budget_option, store_options
from tersely.integrations import settings
from tersely.integrations.originals import Originals
from tersely.store import Store

_CONFIGS = "TERSELY_MCP_CONFIGS"  # those that the processes above this one serve


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Stand in front of every server in this mcpServers file.",
)
@click.option(
    "--on-demand", is_flag=True, help="With --config, list an index in place of the tools' definitions."
)
@click.option(
    "--start-seconds",
    default=25,
    type=click.FloatRange(0),
    show_default=True,
    help="With --config, the longest wait for the servers to start.",
)
@result_budget_option
@exclude_tools_option
@click.option("--lossless", is_flag=True, help="Never cut, and add no expand tool.")
@click.option(
    "--keep-structured", is_flag=True, help="Keep output schemas and structuredContent. Only text shrinks."
)
@click.option(
    "--keep-parseable",
    is_flag=True,
    help="Touch no result, for a host that hands results to the model's code.",
)
@click.option("--prefix", help="Name the expand tool PREFIX_tersely_expand.")
@click.option("--verbose", "-v", is_flag=True, help="Write each saving to standard error.")
@store_options
def mcp(
    command: tuple[str, ...],
    config: Path | None,
    on_demand: bool,
    start_seconds: float,
    result_budget: int | None,
    lossless: bool,
    exclude_tools: tuple[str, ...],
    keep_structured: bool,
    keep_parseable: bool,
    prefix: str | None,
    verbose: bool,
    store: Store,
) -> None:
    """Stand in front of the MCP server COMMAND and compress its tool results.

    The expand tool is added, and everything else is forwarded. Put -- before the COMMAND, or give --config
    in its place. With neither, only the expand tool is served.
    """
    from tersely.conversation import StableCompressor
    from tersely.integrations.mcp import Expander, Gateway, Results, Session, read_config, relay, serve_alone

    logging.basicConfig(format="tersely: %(message)s")
    if config and command:
        raise click.UsageError("Give either --config or a COMMAND, not both.")
    if on_demand and not config:
        raise click.UsageError("--on-demand needs --config.")
    expander = Expander(Originals(store, location_of(store)), prefix, [str(config)] if config else command)

    def serve(results: Results | None, expander: Expander | None) -> None:
        if not config:
            sys.exit(relay(command, Session(results, expander)))
        entries = read_config(config)
        # A host's own file also names the command that starts us.
        if (path := str(config.resolve())) in (above := os.environ.get(_CONFIGS, "")).split(os.pathsep):
            entries, expander = [], None
        os.environ[_CONFIGS] = above + os.pathsep + path
        is_on_demand = on_demand and bool(entries) and not settings.is_off()
        Gateway(
            entries, Session(results, None), expander, on_demand=is_on_demand, start_seconds=start_seconds
        ).serve()

    if not command and not config:
        if lossless:
            raise click.UsageError("--lossless needs a COMMAND: without one, only the expand tool is served.")
        serve_alone(expander)  # also when we are off, so that earlier cuts can still be undone
        return
    if settings.is_off():
        serve(None, None)
        return
    chosen = settings.load(result_budget=result_budget, exclude_tools=exclude_tools)
    stage = StableCompressor(
        None if lossless else store,
        result_budget=chosen.result_budget,
        tool_budgets=chosen.tool_budgets,
        ranker=settings.ranker_named(chosen.ranker),
        record=False,  # the host keeps each result as it got it, so none is ever sent again
    )
    show = partial(_show, verbose=verbose)
    results = Results(stage, show, exclude_tools=chosen.exclude_tools, keep_structured=keep_structured)
    serve(None if keep_parseable else results, None if lossless else expander)


def _show(report: Report, *, verbose: bool) -> None:
    for warning in report.warnings:
        click.echo(f"tersely: {warning}", err=True)
    for step in report.compression if verbose else ():
        click.echo(f"tersely: {step.method}, {step.input_tokens} -> {step.output_tokens} tokens", err=True)
