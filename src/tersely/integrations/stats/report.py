"""The counts by command, day and tool, as data and as tables. Too heavy for `run`: it loads `replay`."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from tersely._markers import counted
from tersely.integrations.stats._counts import WHOLE_REQUESTS, Counts
from tersely.integrations.stats._file import Row
from tersely.replay import choose_prices

_SEE_REQUESTS = ("launch", "proxy")  # the others see only results
_DAYS_SHOWN = 14
_TOOLS_SHOWN = 20
_WIDTH = 90


def summary(counts: Counts) -> str:
    """The saving over whole requests, in one line."""
    if not counts.requests:
        return "No request to a model was counted."
    bill = _bill(counts, choose_prices(None))["saved_ratio"]
    line = (
        f"Saved {counts.tokens_saved:,} of {counts.tokens_before:,} input tokens "
        f"({_percent(counts.share_saved)}) in {counted(counts.requests, 'request')}, "
        f"and an estimated {_percent(bill)} of the input bill."
    )
    return f"{line} {counted(counts.cuts, 'cut')}, {counts.cuts_expanded} expanded." if counts.cuts else line


def as_data(
    rows: Iterable[Row], *, cache_read: float | None = None, cache_write: float | None = None
) -> dict[str, Any]:
    prices = choose_prices(None, read=cache_read, write=cache_write)
    commands, days, tools = (defaultdict[Any, Counts](Counts) for _ in range(3))
    for day, command, tool, counts in rows:
        if tool != WHOLE_REQUESTS:
            tools[command, tool] += counts
        if tool == WHOLE_REQUESTS or command not in _SEE_REQUESTS:
            commands[command] += counts
            days[day, command] += counts

    def whole(command: str, counts: Counts) -> dict[str, Any]:
        sees_requests = command in _SEE_REQUESTS
        return {
            "command": command,
            "scope": "requests" if sees_requests else "results",
            "requests": counts.requests if sees_requests else None,
            **_figures(counts),
            "bill": _bill(counts, prices) if sees_requests else None,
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
        "prices": {
            "unit": "input tokens",
            "cache_read": prices.rates[0].read,
            "cache_write": prices.rates[0].write,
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


def _bill(counts: Counts, prices: Any) -> dict[str, float]:
    before = prices.cost(counts.cached_before, counts.fresh_before)
    after = prices.cost(counts.cached_after, counts.fresh_after)
    return {
        "before": round(before, 2),
        "after": round(after, 2),
        "saved_ratio": 1 - after / before if before else 0.0,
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
    notes = "\n".join(
        textwrap.fill(note, _WIDTH, subsequent_indent="  ") for note in _notes(data, len(dates))
    )
    return "\n\n".join([by_day, *[by_tool] * bool(data["tools"]), notes])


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
        yield (
            "Share: of whole requests, where a result counts each time it is sent. Bill: the estimated "
            f"share of the input bill saved, if a cache read costs {prices['cache_read']:g} and a write "
            f"{prices['cache_write']:g} times the input price."
        )
    if "results" in scopes:
        yield "* Of tool results only, each counted once: `mcp` and `run` never see the requests."
    if any(2 * row["cuts_expanded"] > row["cuts"] > 0 for row in data["tools"]):
        yield "Where most cuts are expanded, raise that tool's budget or exclude it in tersely.toml."
    if days > _DAYS_SHOWN or len(data["tools"]) > _TOOLS_SHOWN:
        yield f"At most {_DAYS_SHOWN} days and {_TOOLS_SHOWN} tools are listed. --json gives all."


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Two columns of names, then figures."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    return "\n".join(
        "  ".join([*map(str.ljust, row[:2], widths), *map(str.rjust, row[2:], widths[2:])])
        for row in (headings, *rows)
    )
