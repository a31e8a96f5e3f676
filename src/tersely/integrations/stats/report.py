"""The counts by command, day and tool, as data and as tables. Too heavy for `run`: it loads `replay`."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from tersely._markers import counted
from tersely.integrations.stats._bill import FEWEST_CONVERSATIONS, Pricing
from tersely.integrations.stats._counts import HOLDOUT, SHADOW, WHOLE_REQUESTS, Counts
from tersely.integrations.stats._file import Row
from tersely.replay import choose_prices, parts

_SEE_REQUESTS = ("launch", "proxy", SHADOW, HOLDOUT)  # the others see only results
_DAYS_SHOWN = 14
_TOOLS_SHOWN = 20
_PARTS_SHOWN = 12
_WIDTH = 90


def summary(counts: Counts) -> str:
    """The saving over whole requests, in one line."""
    if not counts.requests:
        return "No request to a model was counted."
    bill = Pricing([counts.bill]).total(counts.bill)["saved_ratio"]
    line = (
        f"Saved {counts.tokens_saved:,} of {counts.tokens_before:,} input tokens "
        f"({_percent(counts.share_saved)}) in {counted(counts.requests, 'request')}, "
        f"and an estimated {_percent(bill)} of the input bill."
    )
    return f"{line} {counted(counts.cuts, 'cut')}, {counts.cuts_expanded} expanded." if counts.cuts else line


def as_data(
    rows: Iterable[Row], *, cache_read: float | None = None, cache_write: float | None = None
) -> dict[str, Any]:
    commands, days, tools = (defaultdict[Any, Counts](Counts) for _ in range(3))
    for day, command, tool, counts in rows:
        if tool != WHOLE_REQUESTS:
            tools[command, tool] += counts
        if tool == WHOLE_REQUESTS or command not in _SEE_REQUESTS:
            commands[command] += counts
            days[day, command] += counts
    pricing = Pricing((counts.bill for counts in commands.values()), cache_read, cache_write)
    rate, sent = pricing.default.rates[0], sum(commands.values(), Counts())
    shadow = pricing.total(commands[SHADOW].bill) if SHADOW in commands else None
    turn_on = (
        [parts.Advice(shadow["before"] - shadow["after"], "run the proxy without --shadow.")]
        if shadow
        else []
    )

    def whole(command: str, counts: Counts) -> dict[str, Any]:
        sees_requests = command in _SEE_REQUESTS
        return {
            "command": command,
            "scope": "requests" if sees_requests else "results",
            "requests": counts.requests if sees_requests else None,
            **_figures(counts),
            "bill": pricing.total(counts.bill) if sees_requests else None,
            "dollars": pricing.dollars(counts.bill) or None,
            "is_upper_bound": not sees_requests,
        }

    def of_tool(command: str, tool: str, counts: Counts) -> dict[str, Any]:
        everything = commands[command].tokens_before if command in _SEE_REQUESTS else 0
        share = counts.tokens_saved / everything if everything else None
        return {"tool": tool, "command": command, **_figures(counts), "saved_ratio_of_requests": share}

    # The largest effect first, so that a tool whose cuts cost more than they save is not the last.
    by_effect = sorted(tools.items(), key=lambda item: (-abs(item[1].tokens_saved), item[0]))
    return {
        "commands": [whole(command, counts) for command, counts in sorted(commands.items())],
        "days": [{"day": day, **whole(command, counts)} for (day, command), counts in sorted(days.items())],
        "tools": [of_tool(command, tool, counts) for (command, tool), counts in by_effect],
        "parts": [{"name": name, "bill": cost} for name, cost in pricing.by_part(sent.bill).items()],
        "holdout": pricing.comparison(*(commands.get(name, Counts()).bill for name in ("proxy", HOLDOUT))),
        "next_step": pricing.next_step(sent, turn_on) if sent.requests else None,
        "prices": {
            "unit": "USD" if pricing.in_dollars else "input tokens",
            "cache_read": rate.read,
            "cache_write": rate.write,
        },
    }


def _figures(counts: Counts) -> dict[str, Any]:
    return {
        "results": counts.results,
        "tokens_before": counts.tokens_before,
        "tokens_after": counts.tokens_after,
        "tokens_saved": counts.tokens_saved,
        "saved_ratio": counts.share_saved,
        "cuts": counts.cuts,
        "cuts_expanded": counts.cuts_expanded,
        "expanded_tokens": counts.expanded_tokens,
    }


def as_tables(data: dict[str, Any]) -> str:
    if not data["commands"]:
        return "Nothing has been counted yet. `tersely launch`, `proxy`, `mcp` and `run` count as they work."
    dates = sorted({row["day"] for row in data["days"]})
    days = [row for row in data["days"] if row["day"] in dates[-_DAYS_SHOWN:]]
    by_day = _table(
        ("Day", "Command", "Requests", "Tokens", "Saved", "Share", "Bill"),
        [_day_cells(row.get("day", "All days"), row) for row in (*days, *data["commands"])],
    )
    by_tool = _table(
        ("Tool", "Command", "Results", "Tokens", "Saved", "Of requests", "Cuts", "Expanded"),
        [_tool_cells(row) for row in data["tools"][:_TOOLS_SHOWN]],
    )
    notes = _filled(_notes(data, len(dates)))
    ending = [_filled(_on_holdout(data)), notes, _filled([data["next_step"] or ""])]
    return "\n\n".join(filter(None, [by_day, by_tool * bool(data["tools"]), _by_part(data), *ending]))


def _filled(paragraphs: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(each, _WIDTH, subsequent_indent="  ") for each in paragraphs)


def _amount(data: dict[str, Any], cost: float) -> str:
    prices = choose_prices(None, dollars=1 if data["prices"]["unit"] == "USD" else None)
    return "-" * (cost < 0) + prices.amount(abs(cost))


def _by_part(data: dict[str, Any]) -> str:
    if not (total := sum(part["bill"] for part in data["parts"])):
        return ""
    costs = [(part["name"], part["bill"]) for part in data["parts"]]
    rest = [("Others", sum(cost for _, cost in costs[_PARTS_SHOWN:]))] * bool(costs[_PARTS_SHOWN:])
    rows = [
        (name, "", _amount(data, cost), _percent(cost / total))
        for name, cost in (*costs[:_PARTS_SHOWN], *rest)
    ]
    return _table(
        ("The input bill is for", "", "Cost", "Share"),
        [*rows, ("All", "", _amount(data, total), _percent(1))],
    )


def _on_holdout(data: dict[str, Any]) -> Iterable[str]:
    if not (trial := data["holdout"]):
        return
    ours = counted(trial["conversations"], "conversation")
    yield f"Holdout: {ours} with tersely, and {trial['held_out']:,} without."
    if trial["too_few"]:
        yield f"These are too few to tell. It takes at least {FEWEST_CONVERSATIONS} on each side."
        return
    for name, written in (("cost", partial(_amount, data)), ("requests", "{:z.2f}".format)):
        figures = trial[name]
        low, high = figures["interval"]
        verdict = "lower" if high < 0 else "higher" if low > 0 else "no clear difference"
        yield (
            f"{name.capitalize()} of a conversation: {written(figures['with'])} with and "
            f"{written(figures['held_out'])} without, {verdict}. The 95% interval of the difference is "
            f"{written(low)} to {written(high)}."
        )


def _day_cells(day: str, row: dict[str, Any]) -> Sequence[str]:
    share, bill = _percent(row["saved_ratio"]), row["bill"]
    requests, share = (f"{row['requests']:,}", share) if bill else ("-", f"{share}*")
    return (day, row["command"], requests, *_tokens(row), share, _percent(bill and bill["saved_ratio"]))


def _tool_cells(row: dict[str, Any]) -> Sequence[str]:
    cuts, expanded = row["cuts"], row["cuts_expanded"]
    how_often = f"{expanded:,} ({expanded / cuts:.0%})" if cuts else f"{expanded or '-'}"
    share = _percent(row["saved_ratio_of_requests"])
    return (row["tool"], row["command"], f"{row['results']:,}", *_tokens(row), share, f"{cuts:,}", how_often)


def _tokens(row: dict[str, Any]) -> tuple[str, str]:
    return f"{row['tokens_before']:,}", f"{row['tokens_saved']:,}"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:z.1%}"


def _notes(data: dict[str, Any], days: int) -> Iterable[str]:
    scopes, prices = {row["scope"] for row in data["commands"]}, data["prices"]
    yield "Tokens: input as it would have been without tersely. Saved: net of expansions."
    if "requests" in scopes:
        yield from _on_bill([row for row in data["commands"] if row["bill"]], prices)
    if "results" in scopes:
        yield (
            "* An upper bound, of tool results only, each counted once. `mcp` and `run` never see the "
            "requests, and an agent would have truncated very long output by itself."
        )
    if any(2 * row["cuts_expanded"] > row["cuts"] > 0 for row in data["tools"]):
        yield "Where most cuts are expanded, raise that tool's budget or exclude it in tersely.toml."
    if days > _DAYS_SHOWN or len(data["tools"]) > _TOOLS_SHOWN:
        yield f"At most {_DAYS_SHOWN} days and {_TOOLS_SHOWN} tools are listed. --json gives all."


def _on_bill(rows: list[dict[str, Any]], prices: dict[str, Any]) -> Iterable[str]:
    yield "Share: of whole requests, where a result counts each time it is sent. Bill: of the input bill."
    reported, requests = (
        sum(row["bill"]["requests_with_usage"] for row in rows),
        sum(row["requests"] for row in rows),
    )
    yield (
        f"What was sent is priced from the provider's own usage for {reported:,} of "
        f"{counted(requests, 'request')}, and estimated for any others. What was not sent, and so each "
        "saving, is an estimate."
    )
    if any(row["command"] == SHADOW for row in rows):
        yield "Shadow requests were sent unchanged. Their figures are what would have been saved and paid."
    if prices["unit"] != "USD":
        yield (
            "Costs are in tokens at the input price, since not every model's price is known. If it is not, "
            f"a cache read costs {prices['cache_read']:g} and a write {prices['cache_write']:g} times that."
        )
        if known := [row["dollars"] for row in rows if row["dollars"]]:
            before, after = (sum(each[side] for each in known) for side in ("before", "after"))
            yield f"The models with a known price cost ${after:,.2f}, against ${before:,.2f} without tersely."


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Two columns of names, then figures."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    return "\n".join(
        "  ".join([*map(str.ljust, row[:2], widths), *map(str.rjust, row[2:], widths[2:])])
        for row in (headings, *rows)
    )
