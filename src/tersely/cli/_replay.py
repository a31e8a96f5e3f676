import json
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tersely._errors import ConfigError
from tersely.cli._options import exclude_tools_option, result_budget_option
from tersely.integrations import settings

if TYPE_CHECKING:
    from tersely.replay import Recordings

_STRATEGIES = ("stable", "stable-store", "manager", "compactor", "keep-last")
_MOST_WARNINGS = 100
_Command = Callable[..., None]


def _price(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("nan is not a price.")
    return value


def _price_option(name: str, metavar: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(name, type=click.FloatRange(0, 100_000), callback=_price, metavar=metavar, help=help)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, allow_dash=True))
@click.option(
    "--html", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Also write a report here."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option("--model", metavar="NAME", help="Use this model's prices. Default: those of the recorded one.")
@_price_option("--input-price", "DOLLARS", "For a million input tokens.")
@_price_option("--cache-read", "MULTIPLE", "Of the input price. Default: the model's, or 0.1.")
@_price_option("--cache-write", "MULTIPLE", "Of the input price. Default: the model's, or 1.25.")
@click.option(
    "--cache-ttl",
    type=click.Choice(["5m", "1h"]),
    help="Price writes for this lifetime. Default: as recorded.",
)
@click.option(
    "--strategy",
    "keys",
    multiple=True,
    type=click.Choice(_STRATEGIES),
    help="Compare only this with doing nothing. Repeatable.",
)
@click.option(
    "--keep", type=click.IntRange(1), default=3, show_default=True, help="Results that keep-last keeps."
)
@result_budget_option
@exclude_tools_option
@click.option(
    "--max-context-tokens", type=click.IntRange(1), metavar="TOKENS", help="Add the compactor, at this limit."
)
def replay(
    files: tuple[str, ...],
    html: Path | None,
    as_json: bool,
    model: str | None,
    input_price: float | None,
    cache_read: float | None,
    cache_write: float | None,
    cache_ttl: str | None,
    keys: tuple[str, ...],
    keep: int,
    result_budget: int | None,
    exclude_tools: tuple[str, ...],
    max_context_tokens: int | None,
) -> None:
    """Estimate what recorded conversations would have cost with tersely.

    FILES are files or folders with transcripts of Claude Code, Codex, Gemini CLI or OpenCode, or with lists
    of messages or request bodies as JSON or JSON Lines. Without any, standard input is read. Nothing is
    sent anywhere.
    """
    from tersely.replay import Page, Settings, Study, as_data, as_table, choose_prices, choose_strategies

    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file or folder of recorded conversations, or pipe one in.")
    for_an_hour = None if cache_ttl is None else cache_ttl == "1h"
    priced = partial(
        choose_prices, dollars=input_price, read=cache_read, write=cache_write, for_an_hour=for_an_hour
    )
    prices = priced(model)
    found = settings.load(result_budget=result_budget, exclude_tools=exclude_tools)
    options = Settings(
        keep=keep,
        result_budget=found.result_budget,
        tool_budgets=found.tool_budgets,
        exclude_tools=found.exclude_tools,
        max_context_tokens=max_context_tokens,
    )
    if html:
        _check_destination(html, files)
    page = Page() if html else None
    recordings = _read(files or ("-",))
    try:
        if not recordings.conversations:
            raise click.ClickException("There is no conversation to replay.")
        models = {conversation.request.model for conversation in recordings.conversations}
        if model is None and len(models) == 1 and all(models):
            with suppress(ConfigError):  # it has no known price, or the extra is missing
                prices = priced(models.pop())
        study = Study(recordings, choose_strategies(keys, options, recordings), prices)
        steps = study.requests * len(study.totals)
        with click.progressbar(
            length=steps, label="Replaying", file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            study.run(bar.update)
    finally:
        _warn(recordings.all_warnings())
    click.echo(json.dumps(as_data(study), indent=2) if as_json else as_table(study))
    if html and page:
        try:
            html.write_bytes(page.render(study))
        except OSError as error:
            raise click.FileError(str(html), error.strerror) from None
        click.echo(f"Wrote {click.format_filename(html)}. It quotes your tools' output.", err=True)


def _check_destination(html: Path, files: tuple[str, ...]) -> None:
    if not html.parent.is_dir():
        raise click.BadParameter(f"There is no folder {str(html.parent)!r}.", param_hint="--html")
    if html.suffix in (".json", ".jsonl") or (
        html.exists() and any(f != "-" and html.samefile(f) for f in files)
    ):
        raise click.BadParameter(
            f"{str(html)!r} is a name for a recording, not a report.", param_hint="--html"
        )


def _read(files: tuple[str, ...]) -> "Recordings":
    from tersely.replay import Recordings

    recordings = Recordings()
    for path in files:
        if path == "-":
            recordings.read("standard input", sys.stdin.buffer)
        else:
            recordings.read_path(Path(path))
    return recordings


def _warn(warnings: list[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        click.echo(f"warning: {warning}", err=True)
    if rest := warnings[_MOST_WARNINGS:]:
        click.echo(f"warning: and {len(rest):,} more. --json lists them all.", err=True)
