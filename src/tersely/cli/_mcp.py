import logging
import sys
from functools import partial

import click

from tersely._report import Report
from tersely.cli._options import exclude_tools_option, location_of, result_budget_option, store_options
from tersely.integrations import settings
from tersely.integrations.originals import Originals
from tersely.store import Store


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1)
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

    The expand tool is added, and everything else is forwarded. Without a COMMAND, only the expand tool
    is served. Put -- before the COMMAND.
    """
    from tersely.conversation import StableCompressor
    from tersely.integrations.mcp import Expander, Results, Session, relay, serve_alone

    logging.basicConfig(format="tersely: %(message)s")
    expander = Expander(Originals(store, location_of(store)), prefix)
    if not command:
        if lossless:
            raise click.UsageError("--lossless needs a COMMAND: without one, only the expand tool is served.")
        serve_alone(expander)  # also when we are off, so that earlier cuts can still be undone
        return
    if settings.is_off():
        sys.exit(relay(command, Session(None, None)))
    chosen = settings.load(result_budget=result_budget, exclude_tools=exclude_tools)
    stage = StableCompressor(
        None if lossless else store,
        result_budget=chosen.result_budget,
        tool_budgets=chosen.tool_budgets,
        record=False,  # the host keeps each result as it got it, so none is ever sent again
    )
    show = partial(_show, verbose=verbose)
    results = Results(stage, show, exclude_tools=chosen.exclude_tools, keep_structured=keep_structured)
    sys.exit(relay(command, Session(None if keep_parseable else results, None if lossless else expander)))


def _show(report: Report, *, verbose: bool) -> None:
    for warning in report.warnings:
        click.echo(f"tersely: {warning}", err=True)
    for step in report.compression if verbose else ():
        click.echo(f"tersely: {step.method}, {step.input_tokens} -> {step.output_tokens} tokens", err=True)
