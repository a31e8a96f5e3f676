import logging
import sys

import click

from tersely._report import Report
from tersely.cli._options import exclude_tools_option, result_budget_option, store_options
from tersely.store import Store


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@result_budget_option
@exclude_tools_option
@click.option("--lossless", is_flag=True, help="Never cut, and add no expand tool.")
@click.option(
    "--keep-structured", is_flag=True, help="Keep output schemas and structuredContent. Only text shrinks."
)
@click.option("--prefix", help="Name the expand tool PREFIX_tersely_expand.")
@click.option("--verbose", "-v", is_flag=True, help="Write each saving to standard error.")
@store_options
def mcp(
    command: tuple[str, ...],
    result_budget: int,
    lossless: bool,
    exclude_tools: tuple[str, ...],
    keep_structured: bool,
    prefix: str | None,
    verbose: bool,
    store: Store,
) -> None:
    """Stand in front of the MCP server COMMAND and compress its tool results.

    The expand tool is added, and everything else is forwarded. Without a COMMAND, only the expand tool
    is served. Put -- before the COMMAND.
    """
    from tersely.integrations import Shrinker
    from tersely.integrations.mcp import Expander, Session, relay

    logging.basicConfig(format="tersely: %(message)s")
    expander = Expander(store, prefix)
    shrinker = Shrinker(None if lossless else store, result_budget, exclude_tools, _show if verbose else None)
    if command:
        session = Session(shrinker, None if lossless else expander, keep_structured=keep_structured)
        sys.exit(relay(command, session))
    if lossless:
        raise click.UsageError("--lossless needs a COMMAND: without one, only the expand tool is served.")
    expander.serve()


def _show(report: Report) -> None:
    for step in report.compression:
        click.echo(f"tersely: {step.method}, {step.input_tokens} -> {step.output_tokens} tokens", err=True)
