"""Keep pointers true when a later stage removes or rewrites the results that they name."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tersely._markers import may_point
from tersely._report import Step
from tersely._tokens import Tokenizer
from tersely.conversation._pointers._seen import Seen, written_out
from tersely.conversation._pointers._shown import Shown, Target
from tersely.conversation._transcript import Answer, Transcript


def in_full(transcript: Transcript) -> Iterator[tuple[Answer, list[str], int]]:
    """Yield each result, its texts with pointers written out, and the first message that these name."""
    seen, places = Seen(), dict[Shown, int]()
    has_pointers = _has_pointers(transcript)
    for answer in transcript.answers:
        texts, earliest = list(answer.result.texts), answer.at
        for i, text in enumerate(texts if has_pointers else ()):
            shown = seen.show(text, answer.visible_call)
            texts[i] = written_out(text, shown.targets)
            earliest = min([earliest, *(places[target.source] for target in shown.targets)])
            places[shown] = answer.at
        yield answer, texts, earliest


def mend(before: Transcript, messages: Any) -> tuple[Any, list[Step]]:
    """Return `messages`, made from `before`, with its lines in place of each pointer that lost them."""
    if not _has_pointers(before):
        return messages, []
    after = Transcript(messages)
    if after.answers == before.answers:
        return messages, []
    meant: dict[tuple[str, str], list[list[Target]]] = defaultdict(list)
    seen = Seen()
    for answer in before.answers:
        for text in answer.result.texts:
            targets = list(seen.show(text, answer.visible_call).targets)
            if may_point(text):
                meant[answer.result.call_id, text].append(targets)
    # Where two results read the same, it is the later that a stage keeps.
    kept: dict[tuple[int, int], list[Target]] = {}
    for n, answer in reversed(list(enumerate(after.answers))):
        for i, text in reversed(list(enumerate(answer.result.texts))):
            if queue := meant.get((answer.result.call_id, text)):
                kept[n, i] = queue.pop()

    seen, edits, steps = Seen(), [], []
    for n, answer in enumerate(after.answers):
        texts = list(answer.result.texts)
        for i, text in enumerate(texts):
            if lost := [target for target in kept.get((n, i), ()) if not _holds(seen, target)]:
                texts[i] = written_out(text, lost)
                short, long = Tokenizer().count_each([text, texts[i]])
                steps.append(Step(method="restore", input_tokens=short, output_tokens=long))
            seen.show(texts[i], answer.visible_call)
        edits.append((answer, texts))
    return after.edited(edits), steps


def _holds(seen: Seen, target: Target) -> bool:
    found = seen.follow(target.pointer)
    return found is not None and found.lines == target.lines


def _has_pointers(transcript: Transcript) -> bool:
    return any(may_point(text) for answer in transcript.answers for text in answer.result.texts)
