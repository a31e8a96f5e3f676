"""Wrapped output: what lies inside tags or a fence, and JSON or a page after other text."""

import re
from collections.abc import Callable, Iterator

from tersely.content._blocks import Block, Lines, Parse, Section, Verbatim, with_extent
from tersely.content._parsers.lines import has_fence, is_diff
from tersely.content._parsers.snapshot import is_snapshot
from tersely.content._parsers.traits import holds_source
from tersely.content._parsers.truncated_json import parse_truncated_json
from tersely.content._patterns.truncation import Extent, extent_of
from tersely.content._records.values import JsonParser

Span = tuple[int, int]

_SMALLEST_PART = 200
_NEARLY_ALL = 0.8  # of a text: what stands around such parts can only be wrapping
_MOST_WORDS_AROUND_A_FENCE, _MOST_WORDS_UNDER_HEADINGS = 40, 8  # with more, it is an example in a document
_MAX_PARTS = 200
_MOST_AFTER_A_CUT = 0.9
_MAX_FAILED_ATTEMPTS = 20
_OPENING_TAG = re.compile(r"^<([a-zA-Z][\w-]{0,40})(?: [^<>\n]{0,200})?>(?:\r?\n)?", re.M)
_FENCE = re.compile(r"^(`{3,}+|~{3,}+)[^`\n]{0,80}\n", re.M)
_HEADING = re.compile(r"^#{1,6} ", re.M)
_JSON_START = re.compile(r'^(?:[^\s"{\[][^\n{\[]{0,120}(?:[:>] ?|\d ))?(?=\{\s*+"|\[\s*+[{\["\d])', re.M)
_JSON_END = re.compile(r"[ \t]*+(?:\r?\n|\Z|</)")
_PAGE_START = re.compile(r"\n(?=<!doctype html|<html\b)", re.I)


def parse_wrapped(text: str, parse: Parse, parse_whole: Callable[[], Block]) -> Section | None:
    """`parse_whole` gives the text as one block. That takes time, so it is asked for last."""
    if not (spans := _inner_spans(text)):
        return None
    inner = [parse(text[start:end]) for start, end in spans]
    if is_diff(text) and not any(is_diff(block.text) for block in inner):
        return None  # a patch must still apply
    if sum(end - start for start, end in spans) <= _NEARLY_ALL * len(text):
        whole = parse_whole()
        if holds_source(whole) and not any(map(holds_source, inner)):
            return None  # such data is part of the code
        if whole.kind != "text" and all(block.kind == "text" for block in inner):
            return None
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    around = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    parts = [wrapping(around[0], parse)]
    for block, before, after in zip(inner, around, around[1:], strict=False):
        is_own_notice = block.kind == "truncated-json"
        extent = Extent.WHOLE if is_own_notice else max(extent_of(before), extent_of(after))
        parts += with_extent(block, extent), wrapping(after, parse)
    return Section("mixed", text, [part for part in parts if part.text])


def wrapping(text: str, parse: Parse) -> Block:
    """The text beside some data. A short one is a caption or a status, whatever it looks like."""
    return parse(text) if len(text) > _SMALLEST_PART else Lines("text", text)


def _inner_spans(text: str) -> list[Span]:
    """The spans to treat by their own kind, in order. The text between them is the wrapping."""
    for find in (_tagged, _fenced, _page, _json_values):
        smallest = 1 if find is _tagged else _SMALLEST_PART
        spans = [(start, end) for start, end in find(text) if smallest <= end - start < len(text.strip())]
        if spans and len(spans) <= _MAX_PARTS:
            return spans
    return []


def _tagged(text: str) -> Iterator[Span]:
    if "</" not in text:
        return
    position, failures, names = 0, 0, {}
    while failures < _MAX_FAILED_ATTEMPTS and (tag := _OPENING_TAG.search(text, position)):
        end = text.find(f"</{tag[1]}>", tag.end())
        if end < 0:
            position, failures = tag.end(), failures + 1
        else:
            names[tag.end(), end] = tag[1]
            position = end
    # A short part counts where its tag holds a long one elsewhere, as among retrieved documents.
    long = {name for (start, end), name in names.items() if end - start >= _SMALLEST_PART}
    if _cover(list(names), text):
        yield from (span for span, name in names.items() if name in long)


def _fenced(text: str) -> Iterator[Span]:
    """A fence that holds a tool's result. An example in a document must stay as it is written."""
    for start, end in _fences(text):
        is_most = 2 * (end - start) > len(text)
        if is_snapshot(text[start:end]) or (is_most and not _is_document(text[:start] + text[end:])):
            yield start, end


def _is_document(around_fence: str) -> bool:
    most_words = _MOST_WORDS_UNDER_HEADINGS if _HEADING.search(around_fence) else _MOST_WORDS_AROUND_A_FENCE
    return len(around_fence.split()) > most_words


def _fences(text: str) -> Iterator[Span]:
    if "```" not in text and "~~~" not in text:
        return
    position = 0
    while fence := _FENCE.search(text, position):
        end = text.find("\n" + fence[1], fence.end() - 1)
        if end < 0:
            if fence[0].strip() != fence[1]:  # it names a language, so it opens a block that was cut off
                yield fence.end(), len(text)
            return
        yield fence.end(), end + 1
        position = end + 2


def _page(text: str) -> Iterator[Span]:
    if start := _PAGE_START.search(text, 0, 4096):
        yield start.end(), len(text)


def _json_values(text: str) -> Iterator[Span]:
    if '"' not in text or ("{" not in text and '["' not in text) or has_fence(text):
        return
    parser = JsonParser()
    position, failures = 0, 0
    spans: list[Span] = []
    is_broken = False
    while failures < _MAX_FAILED_ATTEMPTS and (found := _JSON_START.search(text, position)):
        start = found.end()
        try:
            _, end = parser.parse_at(text, start)
        except ValueError as error:
            # What lies inside broken JSON is not a document of its own.
            position, failures = max(start + 1, getattr(error, "pos", len(text))), failures + 1
            if position - start <= _SMALLEST_PART and not _is_unterminated(text, position):
                continue
            if not _is_next_line(spans, start):
                spans.append((start, position))
            is_broken = True
            break
        position = end
        if _JSON_END.match(text, end):
            is_next_line = _is_next_line(spans, start) and text.find("\n", start, end) < 0
            spans.append((spans.pop()[0] if is_next_line else start, end))
    if is_broken or (spans and text[spans[-1][1] :].strip()) or spans[1:]:
        cut = next((index for index in range(len(spans))[-2:] if _is_cut_off(text[spans[index][0] :])), None)
        if cut is not None:
            spans[cut:] = [(spans[cut][0], len(text))]
        elif is_broken:
            return
    spans = [(start, end) for start, end in spans if end - start >= _SMALLEST_PART]
    if _cover(spans, text):
        yield from spans


def _is_cut_off(text: str) -> bool:
    """An abridged example at the start of a long document does not make all of that JSON."""
    section = parse_truncated_json(text, lambda string: Verbatim("text", string), opens_json=False)
    if section is None:
        return False
    is_string = any(part.kind == "string" for part in section.parts)
    return is_string or sum(len(part.text) for part in section.parts) < _MOST_AFTER_A_CUT * len(text)


def _is_next_line(spans: list[Span], start: int) -> bool:
    return bool(spans) and start - spans[-1][1] <= 2


def _is_unterminated(text: str, fault: int) -> bool:
    """The fault of a long string that never ends is reported at its start."""
    return len(text) - fault > _SMALLEST_PART and text[fault] == '"' and text.find("\n", fault) < 0


def _cover(spans: list[Span], text: str) -> bool:
    return sum(end - start for start, end in spans) > len(text) / 3
