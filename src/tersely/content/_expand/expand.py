"""expand(), and what it gives for lines, a pattern and a query."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from tersely import _markers
from tersely._errors import ConfigError, InputError, require_int
from tersely._tokens import Tokenizer
from tersely.content._codecs.form import Form
from tersely.content._cutting.lines import pieces
from tersely.content._cutting.ranking.query import BEST_MATCH, Goal, Query
from tersely.content._cutting.render import render
from tersely.content._cutting.select import select
from tersely.content._cutting.units import Unit
from tersely.content._expand.at_path import at_path, has_tables
from tersely.content._expand.pages import FOOTER_TOKENS, page_of, refuse_page
from tersely.content._normalize.terminal import normalize
from tersely.content._parsed_text import ParsedText
from tersely.content._text import lines_of
from tersely.store import Store, require_store

_PAGE_TOKENS = 2000
_PAGE_OF_RECORDS = 10_000  # whoever names a list wants its rows, and each further call costs a request
_SMALLEST_PAGE = 30
_RANGE = re.compile(r"\s*([0-9]{1,12})\s*(?:([-–:])\s*([0-9]{1,12})?\s*)?")
_MAX_PATTERN = 1000
_LONG_LINE = 2000  # characters


def expand(
    store: Store,
    ref: str,
    *,
    lines: str | None = None,
    grep: str | None = None,
    path: str | None = None,
    query: str | None = None,
    page: int = 1,
    budget: int | None = None,
) -> str:
    """Return one page, of at most `budget` tokens, of the original that `ref` names.

    Narrow it with one of: `lines` ("120-180"), `grep` (a regular expression), `path` (into JSON, such as
    "items[3].name") or `query` (the parts that answer it best). Records come in the table form.
    A page is 2,000 tokens unless `budget` is given, and 10,000 for the records that a path names.
    """
    require_store(store)
    require_int("page", page)
    if budget is not None:
        require_int("budget", budget, _SMALLEST_PAGE)
    asked = {"lines": lines, "grep": grep, "path": path, "query": query}
    given = [name for name, value in asked.items() if value not in (None, "")]
    if len(given) > 1:
        raise ConfigError(f"Give only one of lines, grep, path and query, not {' and '.join(given)}.")
    if given and not isinstance(asked[given[0]], str):
        raise ConfigError(f"{given[0]} must be a string, not {asked[given[0]]!r}.")

    text = store.get(ref)
    if query:
        return _best_parts(text, query, page, budget or _PAGE_TOKENS)
    if lines:
        text = _line_ranges(text, lines)
    elif grep:
        text = _grep(text, grep)
    elif path:
        text = at_path(text, path)
    return page_of(text, page, budget or (_PAGE_OF_RECORDS if isinstance(text, Form) else _PAGE_TOKENS))


def expand_for_model(store: Store, ref: str, **options: Any) -> str:
    """As `expand`, but the first of several plain pages of JSON tells of the shorter way to its records."""
    answer = expand(store, ref, **options)
    shown, _, footer = answer.rpartition("\n")
    is_plain = all(value == 1 for value in options.values())
    if is_plain and footer.endswith("next: page=2]") and has_tables(store.get(ref)):
        return f"{shown}\n{_markers.in_tables()} {footer}"
    return answer


def _line_ranges(text: str, ranges: str) -> str:
    lines = lines_of(text)
    spans = []
    for written in ranges.split(",", 100):
        match = _RANGE.fullmatch(written)
        if not match or not 1 <= int(match[1]) <= int(match[3] or match[1]):
            raise ConfigError(
                f'Cannot read the lines {ranges!r}. Write them like "120-180", counting from 1.'
            )
        first = int(match[1])
        if first > len(lines):
            raise InputError(
                f"There is no line {first}: the text has {_markers.counted(len(lines), 'line')}."
            )
        spans.append((first, int(match[3] or (len(lines) if match[2] else first))))
    shown: list[str] = []
    end = 0
    for first, last in sorted(spans):
        if shown and first > end + 1:
            shown.append(_markers.omitted_lines(end + 1, first - 1))
        shown += lines[max(first - 1, end) : last]
        end = max(end, last)
    return "\n".join(shown)


def _grep(text: str, pattern: str) -> str:
    # RE2 runs in linear time, whatever pattern a model writes.
    import re2

    if len(pattern) > _MAX_PATTERN:
        raise ConfigError(f"The grep pattern is longer than {_MAX_PATTERN} characters.")
    options = re2.Options()
    options.log_errors = False
    refusal = ""
    try:
        search = re2.compile(pattern.encode("utf-8", "replace"), options).search
    except re2.error as error:
        refusal = (
            f" It was searched for as plain text, since it is no RE2 pattern ({error.args[0].decode()})."
        )
        search = re2.compile(re2.escape(pattern.encode("utf-8", "replace")), options).search

    def matches(text: str) -> bool:
        # Text that looks like a pattern, such as "items[0]", is found as it is written too.
        return pattern in text or bool(search(text.encode("utf-8", "replace")))

    hits = [
        f"{number}:{_around_matches(line, matches) if len(line) > _LONG_LINE else line}"
        for number, line in enumerate(lines_of(normalize(text)), 1)
        if matches(line)
    ]
    return "\n".join(hits) or f"No line matches {pattern!r}.{refusal}"


def _around_matches(line: str, matches: Callable[[str], bool]) -> str:
    """Minified JSON is one line, so showing the whole line would show nothing."""
    parts = pieces(Unit(line))
    found = [index for index, (one, other) in enumerate(pairwise(parts)) if matches(one.text + other.text)]
    return render(parts, sorted({*found, *(index + 1 for index in found)})) if found else line


def _best_parts(text: str, query: str, page: int, budget: int) -> str:
    """Each page holds the best of what the pages before it did not show."""
    tokenizer = Tokenizer()
    asked = Query(query)
    units = ParsedText(text).split(Goal(asked, budget - FOOTER_TOKENS, tokenizer))
    matches = asked.relevance(units)
    # Rows that were narrowed to a few columns carry their match in their score.
    scores = [
        BEST_MATCH * match + unit.score / 4 if match or unit.score >= 1 else -1.0
        for unit, match in zip(units, matches, strict=True)
    ]
    if not any(matches):
        scores = [unit.score for unit in units]
    too_large = [cost > budget - 2 * FOOTER_TOKENS for cost in tokenizer.count_each([u.text for u in units])]
    for number in range(1, page + 1):
        output, shown, _ = select(units, scores, budget - FOOTER_TOKENS // 2, tokenizer)
        if number > 1 and not any(scores[index] >= 0 for index in shown):
            refuse_page(page, number - 1)
        for index in shown:
            scores[index] = -1.0
    has_more = shown and any(value >= 0 and not skip for value, skip in zip(scores, too_large, strict=True))
    return f"{output}\n{_markers.next_page(page)}" if has_more else str(output)
