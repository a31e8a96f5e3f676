"""A study in words, as a table for the terminal, and as data."""

import textwrap
from typing import Any

from tersely.replay._bill import FETCH_TOKENS
from tersely.replay._study import Study, Totals

CAVEAT = "This estimates cost, not task success: a recorded agent cannot react to what it is shown."
_HEADINGS = ("Strategy", "Tokens", "Saved", "Bill", "Saved", "Edits", "Facts")
_KEY = "Edits: requests that changed sent history. Facts: the share still visible."
_WIDTH = 80


def as_table(study: Study) -> str:
    rows = [_HEADINGS, *(cells(study, totals) for totals in study.totals)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, figures, widths)]) for name, *figures in rows]
    remarks = [textwrap.fill(note, _WIDTH, subsequent_indent="  ") for note in (_KEY, *notes(study), CAVEAT)]
    return "\n".join([scope(study), "", *lines, "", *remarks])


def as_data(study: Study) -> dict[str, Any]:
    prices, rate = study.prices, study.prices.rates[0]
    return {
        "conversations": len(study.recordings.conversations),
        "requests": study.requests,
        "skipped": study.recordings.skipped,
        "prices": {
            "source": prices.source,
            "unit": "USD" if prices.in_dollars else "input tokens",
            "input_price": rate.dollars,
            "cache_read": round(rate.read, 9),
            "cache_write": round(rate.write, 9),
        },
        "strategies": [
            {
                "key": totals.strategy.key,
                "name": totals.strategy.name,
                "tokens": totals.tokens,
                "cached_tokens": totals.cached_tokens,
                "tokens_saved_ratio": study.tokens_saved(totals),
                "bill": totals.cost,
                "bill_for_fetches": totals.fetch_cost,
                "bill_saved_ratio": study.bill_saved(totals),
                "history_edits": totals.edits,
                "facts": totals.facts,
                "facts_visible": totals.facts_visible,
            }
            for totals in study.totals
        ],
        "tools": [{"name": name, **vars(tool)} for name, tool in study.tools.items()],
        "warnings": list(study.recordings.warnings),
        "notes": [*notes(study), CAVEAT],
    }


def cells(study: Study, totals: Totals) -> tuple[str, ...]:
    """One strategy's row, in the order of the terminal's columns."""
    is_baseline = totals is study.baseline
    # Rounded down, so that 100% means every one.
    visible = f"{1000 * totals.facts_visible // totals.facts / 10:g}%" if totals.facts else "-"
    return (
        totals.strategy.name,
        f"{totals.tokens:,}",
        "-" if is_baseline else signed(study.tokens_saved(totals)),
        study.prices.amount(totals.cost),
        "-" if is_baseline else signed(study.bill_saved(totals)),
        f"{totals.edits:,}",
        visible,
    )


def scope(study: Study) -> str:
    recordings = study.recordings
    counts = (
        counted(len(recordings.conversations), "conversation"),
        counted(study.requests, "request"),
        f"{counted(study.baseline.facts, 'fact')} that the agent used",
    )
    return ", ".join(counts) + (
        f"; {counted(recordings.skipped, 'record')} skipped" * bool(recordings.skipped)
    )


def notes(study: Study) -> list[str]:
    """What a reader must know to read the figures rightly."""
    conversations = study.recordings.conversations
    views = [view for conversation in conversations for view in conversation.transcript.views]
    lines = [
        "The bill is for input, with prompt caching. A negative saving is a loss.",
        str(study.prices),
    ]
    if any(totals.fetch_cost for totals in study.totals):
        lines.append(f"A request that lacks a fact is charged one more, of {FETCH_TOKENS} new tokens.")
    if not any(view.results for view in views):
        lines.append("These conversations hold no tool results, which are what tersely compresses.")
    elif any(totals.strategy.key == "manager" for totals in study.totals):
        lines.append("CompressionManager ran without a model: free extracts replace its summaries.")
    if any(each.transcript.answers and not each.tools for each in conversations):
        lines.append("Not counted: unrecorded tool definitions, which would lower each share saved.")
    if partial := sum(each.is_partial for each in conversations):
        lines.append(f"Not counted: the history that the provider holds for {counted(partial, 'record')}.")
    if merged := study.recordings.merged:
        lines.append(f"Counted once, as part of a longer conversation: {counted(merged, 'record')}.")
    if media := sum(view.media for view in views):
        lines.append(f"Not counted: {counted(media, 'attachment')}, such as images.")
    if any(view.signed for view in views) and any(totals.edits for totals in study.totals):
        lines.append("There is signed thinking here. Recent Claude models refuse an edit ahead of it.")
    return lines


def signed(share: float) -> str:
    return f"{share:+.1%}" if round(share, 3) else "0.0%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
