"""expand(): reads back what was cut, a page at a time."""

import re
from collections.abc import Callable
from itertools import pairwise

from tersely import _markers
from tersely._errors import ConfigError, InputError, require_int
from tersely._tokens import Tokenizer
from tersely.content._engine import BEST_MATCH, Query, Unit, pieces, render, select
from tersely.content._kinds import MIXED, parse_document
from tersely.content._records import dump, look_up
from tersely.content._source import Source
from tersely.content._text import clean, lines_of
from tersely.store import Store, require_store

DEFAULT_PAGE_TOKENS = 2000
_SMALLEST_PAGE = 30
_FOOTER_TOKENS = 20
_CHARACTERS_PER_TOKEN = 16  # how far ahead to look for a page's end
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
    budget: int = DEFAULT_PAGE_TOKENS,
) -> str:
    """Return one page, of at most `budget` tokens, of the original that `ref` names.

    Narrow it with one of: `lines` ("120-180"), `grep` (a regular expression), `path` (into JSON, such as
    "items[3].name") or `query` (the parts that answer it best).
    """
    require_store(store)
    require_int("page", page)
    require_int("budget", budget, _SMALLEST_PAGE)
    asked = {"lines": lines, "grep": grep, "path": path, "query": query}
    given = [name for name, value in asked.items() if value not in (None, "")]
    if len(given) > 1:
        raise ConfigError(f"Give only one of lines, grep, path and query, not {' and '.join(given)}.")
    if given and not isinstance(asked[given[0]], str):
        raise ConfigError(f"{given[0]} must be a string, not {asked[given[0]]!r}.")

    text = store.get(ref)
    if query:
        return _best_parts(text, query, page, budget)
    if lines:
        text = _line_ranges(text, lines)
    elif grep:
        text = _grep(text, grep)
    elif path:
        text = _at_path(text, path)
    return _page_of(text, page, budget)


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
        for number, line in enumerate(lines_of(clean(text)), 1)
        if matches(line)
    ]
    return "\n".join(hits) or f"No line matches {pattern!r}.{refusal}"


def _around_matches(line: str, matches: Callable[[str], bool]) -> str:
    """Minified JSON is one line, so showing the whole line would show nothing."""
    parts = pieces(Unit(line))
    found = [at for at, (one, other) in enumerate(pairwise(parts)) if matches(one.text + other.text)]
    return render(parts, sorted({*found, *(at + 1 for at in found)})) if found else line


def _at_path(text: str, path: str) -> str:
    text = clean(text)
    document = parse_document(text) or next(
        filter(None, (parse_document(p.text) for p in MIXED.parts(text))), None
    )
    if not document:
        raise InputError("The stored text is not JSON. Use lines, grep or query instead of path.")
    value = look_up(document.value, path)
    return value if type(value) is str else dump(value)


def _page_of(text: str, page: int, budget: int) -> str:
    """The pages without their last line, the marker, join up to exactly `text`."""
    tokenizer = Tokenizer()
    if page == 1 and len(text) <= budget * 128 and tokenizer.count(text) <= budget:
        return text
    room = budget - _FOOTER_TOKENS
    starts = [0]
    while starts[-1] < len(text):
        window = text[starts[-1] : starts[-1] + room * _CHARACTERS_PER_TOKEN]
        head = tokenizer.head(window, room)
        line_end = head.rfind("\n") + 1
        is_last = starts[-1] + len(head) == len(text)
        starts.append(starts[-1] + (line_end if line_end > len(head) / 2 and not is_last else len(head) or 1))
    pages = list(pairwise(starts))
    if page > len(pages) or (page > 1 and len(text) <= budget * 128 and tokenizer.count(text) <= budget):
        _refuse_page(page, len(pages) if page > len(pages) else 1)
    start, end = pages[page - 1]
    return f"{text[start:end]}\n{_markers.page(page, len(pages))}"


def _best_parts(text: str, query: str, page: int, budget: int) -> str:
    """Each page holds the best of what the pages before it did not show."""
    tokenizer = Tokenizer()
    asked = Query(query)
    units = Source(text).split(asked, budget - _FOOTER_TOKENS, tokenizer)
    matches = asked.relevance(units)
    # Rows that were narrowed to a few columns carry their match in their worth.
    scores = [
        BEST_MATCH * match + unit.worth / 4 if match or unit.worth >= 1 else -1.0
        for unit, match in zip(units, matches, strict=True)
    ]
    if not any(matches):
        scores = [unit.worth for unit in units]
    too_large = [cost > budget - 2 * _FOOTER_TOKENS for cost in tokenizer.count_each([u.text for u in units])]
    for number in range(1, page + 1):
        output, shown = select(units, scores, budget - _FOOTER_TOKENS // 2, tokenizer)
        if number > 1 and not any(scores[at] >= 0 for at in shown):
            _refuse_page(page, number - 1)
        for at in shown:
            scores[at] = -1.0
    has_more = shown and any(value >= 0 and not skip for value, skip in zip(scores, too_large, strict=True))
    return f"{output}\n{_markers.next_page(page)}" if has_more else output


def _refuse_page(page: int, pages: int) -> None:
    raise InputError(f"There is no page {page}: the last page is {max(1, pages)}.")
