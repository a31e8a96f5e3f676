"""A study in words, as a table for the terminal, and as data."""

import textwrap
from collections.abc import Iterator
from typing import Any

from tersely.replay._bill import FETCH_TOKENS
from tersely.replay._strategies import expand_tool_for
from tersely.replay._study import Study, Totals

CAVEAT = "This estimates cost, not task success: a recorded agent cannot react to what it is shown."
_HEADINGS = ("Strategy", "Bill", "Saved", "Refetched", "Tokens", "Edits", "Facts")
_KEY = "Tokens: the share saved. Edits: requests that changed sent history. Facts: the share still visible."
_WIDTH = 80
_PARTS_SHOWN, _LONGEST_NAME = 8, 55
_HELD_KEYS = (
    "previous_response_id",
    "previous_interaction_id",
    "conversation",
    "thread",
    "cachedContent",
    "cached_content",
)


def as_table(study: Study) -> str:
    rows = [_HEADINGS, *(cells(study, totals) for totals in study.totals)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, figures, widths)]) for name, *figures in rows]
    remarks = [textwrap.fill(note, _WIDTH, subsequent_indent="  ") for note in (_KEY, *notes(study), CAVEAT)]
    shares = parts(study)
    widths = [
        max(map(len, column)) for column in zip(("Doing nothing pays for", "", ""), *shares, strict=True)
    ]
    split = [
        f"  {name.ljust(widths[0])}  {cost.rjust(widths[1])}  {share.rjust(widths[2])}"
        for name, cost, share in shares
    ]
    sections = (
        [textwrap.fill(scope(study), _WIDTH)],
        lines,
        ["Doing nothing pays for", *split],
        remarks,
        [textwrap.fill(study.next_step(), _WIDTH)],
    )
    return "\n\n".join(map("\n".join, sections))


def parts(study: Study) -> list[tuple[str, str, str]]:
    """The name, cost and share of the largest parts of the bill, and of the others together."""
    costs, total = [item for item in study.parts.items() if item[1] > 0], study.baseline.cost or 1
    if rest := costs[_PARTS_SHOWN + 1 :] and costs[_PARTS_SHOWN:]:
        costs = [*costs[:_PARTS_SHOWN], (counted(len(rest), "other part"), sum(cost for _, cost in rest))]
    return [
        (
            "".join(filter(str.isprintable, name))[:_LONGEST_NAME],
            study.prices.amount(cost),
            f"{cost / total:.1%}",
        )
        for name, cost in costs
    ]


def as_data(study: Study) -> dict[str, Any]:
    prices, rate = study.prices, study.prices.rates[0]
    return {
        "conversations": len(study.conversations),
        "requests": study.requests,
        "skipped": len(study.recordings.skipped),
        "skipped_records": study.recordings.skipped,
        "prices": {
            "source": prices.source,
            "unit": "USD" if prices.in_dollars else "input tokens",
            "input_price": rate.dollars,
            "cache_read": round(rate.read, 9),
            "cache_write": round(prices.write(rate), 9),
            "cache_write_for_an_hour": round(rate.hour_write, 9),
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
                "bill_if_refetched": totals.cost_if_refetched,
                "bill_saved_ratio_if_refetched": study.bill_saved_if_refetched(totals),
                "history_edits": totals.edits,
                "facts": totals.facts,
                "facts_visible": totals.facts_visible,
            }
            for totals in study.totals
        ],
        "tools": [{"name": name, **vars(tool)} for name, tool in study.tools.items()],
        "parts": [{"name": name, "bill": cost} for name, cost in study.parts.items()],
        "next_step": study.next_step(),
        "warnings": study.recordings.all_warnings(),
        "notes": [*notes(study), CAVEAT],
    }


def cells(study: Study, totals: Totals) -> tuple[str, ...]:
    """One strategy's row, in the order of the terminal's columns."""
    is_baseline = totals is study.baseline
    shares = study.bill_saved(totals), study.bill_saved_if_refetched(totals), study.tokens_saved(totals)
    # Rounded down, so that 100% means every one.
    visible = f"{1000 * totals.facts_visible // totals.facts / 10:g}%" if totals.facts else "-"
    return (
        totals.strategy.name,
        study.prices.amount(totals.cost),
        *("-" if is_baseline else signed(share) for share in shares),
        f"{totals.edits:,}",
        visible,
    )


def scope(study: Study) -> str:
    recordings = study.recordings
    counts = (
        counted(len(study.conversations), "conversation"),
        counted(study.requests, "request"),
        counted(study.baseline.tokens, "token"),
        f"{counted(study.baseline.facts, 'fact')} that the agent used",
    )
    return ", ".join(counts) + (
        f"; {counted(len(recordings.skipped), 'record')} skipped" * bool(recordings.skipped)
    )


def notes(study: Study) -> list[str]:
    """What a reader must know to read the figures rightly."""
    return [*_on_prices(study), *_on_strategies(study), *_on_recordings(study)]


def _on_prices(study: Study) -> Iterator[str]:
    yield "The bill is for input, with prompt caching. A negative saving is a loss."
    yield str(study.prices)
    if unmarked := sum(conversation.lacks_marks for conversation in study.conversations):
        yield f"Priced without caching, for lack of cache marks: {counted(unmarked, 'conversation')}."
    if study.prices.for_an_hour is None and any(prices.for_an_hour for prices in study.prices_used):
        price = study.prices.rates[0].hour_write
        yield f"Where a recording caches for an hour, a write costs {price:.3g} times the input price."
    if any(prices.needs_breakpoints for prices in study.prices_used):
        yield "Claude reads its cache only up to the end of an earlier request, within 20 positions."
    if any(totals.fetch_cost for totals in study.totals):
        yield (
            f"A missing fact costs a further request. Saved assumes that a search of {FETCH_TOKENS} tokens "
            "finds it, and Refetched that its whole result is read again."
        )


def _on_strategies(study: Study) -> Iterator[str]:
    conversations, keys = study.conversations, {totals.strategy.key for totals in study.totals}
    views = [view for conversation in conversations for view in conversation.transcript.views]
    if not any(view.results for view in views):
        yield "These conversations hold no tool results, which are what tersely compresses."
    elif "manager" in keys:
        yield "CompressionManager ran without a model: free extracts replace its summaries."
    if "stable-store" in keys and any(each.agent for each in conversations):
        yield "`tersely launch` sends what StableCompressor with a store does."
    elif "stable-store" in keys and any(
        each.request.tools and expand_tool_for(each) for each in conversations
    ):
        yield "Until these requests offer the expand tool, the proxy saves what plain StableCompressor does."
    if any(view.signed for view in views) and any(totals.edits for totals in study.totals):
        yield "There is signed thinking here. Recent Claude models refuse an edit ahead of it."


def _on_recordings(study: Study) -> Iterator[str]:
    conversations, recordings = study.conversations, study.recordings
    uncounted = [each for each in conversations if not each.usage]
    if agents := sorted({each.agent for each in conversations if each.usage}):
        yield f"What a transcript lacks, such as tools, is taken from its usage ({', '.join(agents)})."
    if study.overstated:
        yield (
            f"In {counted(study.overstated, 'conversation')} the usage is well below the transcript's size. "
            "If the agent dropped old results by itself, or already ran under tersely, "
            "the further saving is overstated."
        )
    if any(each.transcript.answers and not each.request.toolbox.offered for each in uncounted):
        yield "Not counted: unrecorded tool definitions, which would lower each share saved."
    if partial := sum(any(map(each.rest.get, _HELD_KEYS)) for each in conversations):
        yield f"Not counted: the history that the provider holds for {counted(partial, 'record')}."
    if recordings.merged:
        yield f"Counted once, as part of a longer conversation: {counted(recordings.merged, 'record')}."
    if media := sum(len(view.media) for each in uncounted for view in each.transcript.views):
        yield f"Not counted: {counted(media, 'attachment')}, such as images."
    if recordings.passed_over:
        yield f"Passed over: {counted(recordings.passed_over, 'file')} without a conversation."


def signed(share: float) -> str:
    return f"{share:+.1%}" if round(share, 3) else "0.0%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
