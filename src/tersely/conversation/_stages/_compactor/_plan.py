"""Where to cut a history that has outgrown its budget.

The plan lives through the history request by request and cuts deep each time the budget is passed. So it
is the same in every process, and stays the same, with the provider's cache, until the room has filled again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tersely._markers import stands_for_messages
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire import View

NOTE_TOKENS = 48  # the markers that say what went
_SUMMARY_TOKENS = (40, 2048)
_RECENT_MESSAGES = 4


class Size(NamedTuple):
    """A message's tokens. Its pointers are written out if the message `needs` is dropped."""

    tokens: int
    in_full: int
    needs: int


class Plan(NamedTuple):
    dropped: list[int]  # indices of messages
    summary_tokens: int
    size: int  # what the request will hold, at most


@dataclass
class _Block:
    """Messages that stay or go together."""

    at: range
    tokens: int
    in_full: int
    needs: int
    is_permanent: bool  # the system prompt, the first task, or the provider's own compaction
    has_results: bool
    speaker: str  # "user" or "tool" if the user says something in it


def is_note(view: View) -> bool:
    return view.role == "user" and stands_for_messages(view.text)


def plan(transcript: Transcript, sizes: Sequence[Size], budget: int, strategy: str) -> Plan:
    blocks, requests = _blocks(transcript, sizes), set(transcript.requests())
    tail, pinned, summary_tokens = 0, set[int](), 0  # what stays: the blocks from `tail` on, and those pinned
    total = permanent = running = 0
    latest: dict[str, int] = {}
    for now, block in enumerate(blocks):
        total += block.in_full if block.needs < blocks[tail].at.start else block.tokens
        permanent += block.in_full * block.is_permanent
        latest[block.speaker] = now
        # Results stay in the running exchange until the model has answered them.
        first = transcript.views[block.at.start]
        if first.role == "assistant" or (first.role != "system" and not blocks[running].has_results):
            running = now
        if total <= budget or block.at.stop not in requests:
            continue
        pinned = {latest[speaker] for speaker in ("user", "tool") if speaker in latest}
        required = pinned.union(range(running, now + 1))
        total = (
            permanent + NOTE_TOKENS + sum(blocks[i].in_full for i in required if not blocks[i].is_permanent)
        )
        room = budget - total
        least, most = _SUMMARY_TOKENS
        summary_tokens = min(room // 3, most) if strategy != "trim" and room // 3 >= least else 0
        floor, tail, spent = tail, running, 0
        while tail > floor:
            earlier = blocks[tail - 1]
            cost = 0 if earlier.is_permanent or tail - 1 in pinned else earlier.in_full
            has_enough = strategy == "summarize" and block.at.stop - earlier.at.stop >= _RECENT_MESSAGES
            if has_enough or spent + cost > room // (2 if strategy == "summarize" else 3):
                break
            tail, spent = tail - 1, spent + cost
        total += spent + summary_tokens
    gone = [block for i, block in enumerate(blocks[:tail]) if not block.is_permanent and i not in pinned]
    return Plan([at for block in gone for at in block.at], summary_tokens, total)


def _blocks(transcript: Transcript, sizes: Sequence[Size]) -> list[_Block]:
    views = transcript.views
    last_answer = {answer.called_at: answer.at for answer in transcript.answers}
    starts, open_until = [], -1
    for at, view in enumerate(views):
        # The items of one reply belong together: reasoning must not be parted from what it led to.
        continues = view.role == "tool" or (view.role == "assistant" == views[at - 1].role)
        if at == 0 or (at > open_until and not continues):
            starts.append(at)
        open_until = max(open_until, last_answer.get(at, -1))
    task = next((at for at, view in enumerate(views) if view.role == "user" and not is_note(view)), None)
    blocks = []
    for span in map(range, starts, [*starts[1:], len(views)]):
        speakers = [views[i].role for i in span if _is_from_user(views[i])]
        blocks.append(
            _Block(
                span,
                sum(sizes[i].tokens for i in span),
                sum(sizes[i].in_full for i in span),
                min(sizes[i].needs for i in span),
                any(i == task or views[i].role == "system" or views[i].restarts for i in span),
                any(views[i].results for i in span),
                speakers[-1] if speakers else "",
            )
        )
    return blocks


def _is_from_user(view: View) -> bool:
    return (view.role == "user" and not is_note(view)) or (view.role == "tool" and bool(view.text))
