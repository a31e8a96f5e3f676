"""Keep pointers true when a later stage removes or rewrites the results that they name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from tersely._markers import START, may_point
from tersely._report import Step
from tersely._tokens import Tokenizer
from tersely.conversation._pointers.sources import ShownResults, ShownText, Target, pointers_in, written_out
from tersely.conversation._transcript import Answer, Transcript
from tersely.conversation._wire.base import Call

_Place = tuple[int, int]  # of a result, and of a text in it


def in_full(transcript: Transcript) -> Iterator[tuple[Answer, list[str], int]]:
    """Yield each result, its texts with pointers written out, and the first message that these name."""
    seen, places = ShownResults(), dict[ShownText, int]()
    has_pointers = _has_pointers(transcript)
    for answer in transcript.answers:
        texts, earliest = list(answer.result.texts), answer.position
        if has_pointers:
            for i, text in enumerate(texts):
                shown = seen.show(text, answer.visible_call)
                texts[i] = written_out(text, shown.targets)
                earliest = min(
                    [earliest, *(places.get(target.source, answer.call_position) for target in shown.targets)]
                )
                places[shown] = answer.position
        yield answer, texts, earliest


def mend(before: Transcript, messages: Any) -> tuple[Any, list[Step]]:
    """Return `messages`, made from `before`, with its lines in place of each pointer that lost them."""
    if not _has_pointers(before):
        return messages, []
    after = Transcript(messages)
    seen, lost = ShownResults(), dict[_Place, list[Target]]()
    for place, text, call, pointers in _kept_pointers(before, after):
        lost[place] = [target for _, target in pointers if not _holds(seen, target)]
        seen.show(written_out(text, lost[place]), call)
    return _with_lines(after, lost)


def mend_ahead(before: Transcript, messages: Any) -> tuple[Any, list[Step]]:
    """The same lines, written into `before`, for a stage that must see all that it passes on."""
    if not _has_pointers(before):
        return before.messages, []
    seen, lost = ShownResults(), defaultdict[_Place, list[Target]](list)
    for _, text, call, pointers in _kept_pointers(before, Transcript(messages)):
        for origin, target in pointers:
            if not _holds(seen, target):
                lost[origin].append(target)
        seen.show(text, call)
    return _with_lines(before, lost)


def _kept_pointers(
    before: Transcript, after: Transcript
) -> Iterator[tuple[_Place, str, Call | None, list[tuple[_Place, Target]]]]:
    """Each text of `after`, its call, and where its pointers stood in `before` and what they meant."""
    if after.answers == before.answers:
        return
    meant: dict[tuple[str, str], list[tuple[_Place, Target]]] = defaultdict(list)
    seen = ShownResults()
    for place, text, answer in _texts(before):
        for target in seen.show(text, answer.visible_call).targets:
            if target.source.tool:  # a result's own call stays with it
                meant[answer.result.call_id, target.pointer].append((place, target))
    texts, kept = list(_texts(after)), {}
    # Where two results read the same, it is the later that a stage keeps.
    for place, text, answer in reversed(texts):
        queues = (meant.get((answer.result.call_id, pointer)) for pointer in _pointers_in(text))
        kept[place] = [queue.pop() for queue in queues if queue]
    for place, text, answer in texts:
        yield place, text, answer.visible_call, kept[place]


def _texts(transcript: Transcript) -> Iterator[tuple[_Place, str, Answer]]:
    for n, answer in enumerate(transcript.answers):
        yield from (((n, i), text, answer) for i, text in enumerate(answer.result.texts))


def _pointers_in(text: str) -> set[str]:
    """A stage may have put a tag of its own on the same line."""
    lines = text.split("\n") if may_point(text) else ()
    whole_lines = {line[line.find(START) : line.rfind('"]') + 2] for line in lines if START in line}
    return whole_lines | set(pointers_in(text))


def _with_lines(transcript: Transcript, lost: Mapping[_Place, list[Target]]) -> tuple[Any, list[Step]]:
    if not any(lost.values()):
        return transcript.messages, []
    edits, steps = [], []
    for n, answer in enumerate(transcript.answers):
        texts = [written_out(text, lost.get((n, i), ())) for i, text in enumerate(answer.result.texts)]
        for pair in zip(answer.result.texts, texts, strict=True):
            if pair[0] != pair[1]:
                short, long = Tokenizer().count_each(pair)
                steps.append(Step(method="restore", input_tokens=short, output_tokens=long))
        edits.append((answer, texts))
    return transcript.edited(edits) if steps else transcript.messages, steps


def _holds(seen: ShownResults, target: Target) -> bool:
    found = seen.follow(target.pointer)
    return found is not None and found.lines == target.lines


def _has_pointers(transcript: Transcript) -> bool:
    return any(may_point(text) for answer in transcript.answers for text in answer.result.texts)
