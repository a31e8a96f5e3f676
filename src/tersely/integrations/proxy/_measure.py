"""What one request holds, as received and as sent. No state is needed, so a worker process can tell."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from tersely._markers import ref_in
from tersely._tokens import Tokenizer
from tersely.conversation import (
    Fingerprint,
    Request,
    Transcript,
    cache_marks,
    fingerprint,
    is_expand_call,
    ref_asked_for,
)
from tersely.integrations.stats import Counts
from tersely.replay import parts

_MOST_KNOWN_TEXTS = 50_000
_NOT_STORED = "Error: Nothing is stored under"


class Prefix(NamedTuple):
    """A request up to the end of one of its messages. The first is its tools and system prompt alone."""

    key: int
    tokens: int


@dataclass(frozen=True)
class Measure:
    without_us: list[Prefix]  # as received, less the expansions
    sent: list[Prefix]
    sent_parts: list[parts.Part]  # of the request as sent
    model: str
    as_received: Fingerprint
    is_marked: tuple[bool, bool]  # as received and as sent; also True where the cache needs no marks
    is_whole: bool  # the provider keeps none of it
    answered_share: float  # of its tokens, those that the request before held too
    tools: dict[str, Counts]  # the tokens of all results, and the numbers of those that are new
    only_expands: bool  # without us, this request would not have been made
    largest_new_result: int
    misses_original: bool  # the expand tool did not find what we cut


_known: dict[int, tuple[int, int]] = {}


def _tokens_and_checksum(text: str) -> tuple[int, int]:
    """Remembered by its hash, since each request repeats the one before, and no text need be kept."""
    if (known := _known.get(key := hash(text))) is None:
        if len(_known) >= _MOST_KNOWN_TEXTS:
            _known.clear()
        known = _known[key] = Tokenizer().count(text), zlib.crc32(text.encode("utf-8", "surrogatepass"))
    return known


def _tokens(*texts: str) -> int:
    return sum(_tokens_and_checksum(text)[0] for text in texts)


def measure(request: Request, old: Any, new: Any, model: str) -> Measure:
    """Of a body as it was received, which `request` reads, and as it is sent."""
    sent_request = request if new is old else request_in(new)
    received, sent = request.transcript, sent_request.transcript
    tools = defaultdict[str, Counts](Counts)
    cut_from = _count_sent(received, sent, tools)
    first_new = _first_new(received)
    spent = defaultdict[int, int](int)  # on expansions, by message
    expanded, new_sizes, misses_original = set[str](), [], False
    # What `run` or an MCP relay cut is theirs to count.
    expands = any(is_expand_call(answer.call) for answer in received.answers)
    cut_before_us = {ref_in(text) for text in _result_texts(received)} - cut_from.keys() if expands else set()
    for at, result, call, call_position in received.answers:
        name, size, is_new = (
            call.name if call else parts.UNKNOWN_TOOL,
            _tokens(*result.texts),
            at >= first_new,
        )
        if not call or not is_expand_call(call) or (ref := ref_asked_for(call)) in cut_before_us:
            tools[name].tokens_before += size
            tools[name].results += is_new
            new_sizes += [size] * is_new
            continue
        spent[at] += size
        spent[call_position] += (asking := _tokens(call.name, call.arguments))
        tools[name].tokens_after -= size
        source = tools[cut_from.get(ref, name)]
        source.tokens_after += size + asking
        source.expanded_tokens += size + asking
        if is_new and ref in cut_from:
            source.cuts_expanded += ref not in expanded
            misses_original |= any(_NOT_STORED in text[:100] for text in result.texts)
        expanded.add(ref)

    seen = fingerprint(old, request, model)
    as_sent = _prefixes(sent_request, seen.preamble, {})
    sizes = [now.tokens - before.tokens for before, now in pairwise(as_sent)]
    by_message = parts.message_parts(sent, sizes, _tokens)
    new_roles = {view.role for view in received.views[first_new:]}
    return Measure(
        without_us=as_sent if sent is received and not spent else _prefixes(request, seen.preamble, spent),
        sent=as_sent,
        sent_parts=[
            *parts.preamble_parts(sent_request, _tokens),
            *(part for each in by_message for part in each),
        ],
        model=model,
        as_received=seen,
        is_marked=(not seen.lacks_marks, not seen.lacks_marks or any(cache_marks(new))),
        answered_share=as_sent[max([0, *sent.requests()[:-1]])].tokens / (as_sent[-1].tokens or 1),
        is_whole=not request.is_continued,
        tools={name: counts for name, counts in tools.items() if any(vars(counts).values())},
        only_expands="tool" in new_roles and "user" not in new_roles and not new_sizes,
        largest_new_result=max(new_sizes, default=0),
        misses_original=misses_original,
    )


def _count_sent(received: Transcript, sent: Transcript, tools: dict[str, Counts]) -> dict[str, str]:
    """Count the results as they were sent, and return the tool of each reference that the stage wrote."""
    originals, first_new, cut_from = set(_result_texts(received)), _first_new(sent), {}
    for at, result, call, _ in sent.answers:
        name = call.name if call else parts.UNKNOWN_TOOL
        tools[name].tokens_after += _tokens(*result.texts)
        for text in result.texts:
            if text not in originals and (ref := ref_in(text)) and ref not in cut_from:
                cut_from[ref] = name
                tools[name].cuts += at >= first_new
    return cut_from


def _result_texts(transcript: Transcript) -> Iterator[str]:
    return (text for answer in transcript.answers for text in answer.result.texts)


def _first_new(transcript: Transcript) -> int:
    """The index of the first message that the model has not answered."""
    return max((at + 1 for at, view in enumerate(transcript.views) if view.role == "assistant"), default=0)


def request_in(body: Any) -> Request:
    request = Request.of(body)
    if isinstance(request.messages, str):
        return replace(request, messages=[{"role": "user", "content": request.messages}])
    return request


def _prefixes(request: Request, key: int, less: dict[int, int]) -> list[Prefix]:
    """`key` stands for the tools and the system prompt, without which nothing after them is cached."""
    transcript, deferred = request.transcript, parts.deferred_definitions(request)
    tokens = round(sum(size for _, size in parts.preamble_parts(request, _tokens)))
    prefixes = [Prefix(key, tokens)]

    def count(text: str) -> int:
        nonlocal key
        known = _tokens_and_checksum(text)
        key = hash((key, known))  # of numbers only, so every process agrees
        return known[0]

    for position, view in enumerate(transcript.views):
        tokens += parts.message_tokens(transcript.messages[position], view, count, deferred) - less.get(
            position, 0
        )
        prefixes.append(Prefix(key, tokens))
    return prefixes
