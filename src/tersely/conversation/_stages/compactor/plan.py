"""Where to cut a history that has outgrown its budget.

The plan lives through the history request by request and cuts deep each time the budget is passed. So it
is the same in every process, and stays the same, with the provider's cache, until the room has filled again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tersely._markers import stands_for_messages
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire.base import View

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
    cut_at: int  # how many messages the request had in which the last cut was made


@dataclass
class _Block:
    """Messages that stay or go together."""

    positions: range
    tokens: int
    in_full: int
    needs: int
    is_permanent: bool  # the system prompt, the first task, the provider's own compaction, or loaded tools
    has_results: bool
    speaker: str  # "user" or "tool" if the user says something in it


def is_note(view: View) -> bool:
    return view.role == "user" and stands_for_messages(view.text)


def plan(transcript: Transcript, sizes: Sequence[Size], budget: int, strategy: str, *, waits: bool) -> Plan:
    """If it `waits`, no cut is made while calls that came with signed thinking are being answered."""
    blocks, requests = _blocks(transcript, sizes), set(transcript.requests())
    history, cut_at, is_mid_round = _History(blocks, budget, strategy), 0, False
    for now, block in enumerate(blocks):
        history.add(now, transcript.views[block.positions.start].role)
        views = [transcript.views[index] for index in block.positions]
        if any(view.role == "assistant" for view in views):
            is_mid_round = waits and block.has_results and any(view.signed for view in views)
        if history.size > budget and block.positions.stop in requests and not is_mid_round:
            history.cut(now)
            cut_at = block.positions.stop
    return Plan(history.dropped(), history.summary_tokens, history.size, cut_at)


class _History:
    """What stays of the blocks so far: those from `_tail` on, those pinned, and the permanent ones."""

    def __init__(self, blocks: Sequence[_Block], budget: int, strategy: str) -> None:
        self.size = 0
        self.summary_tokens = 0
        self._blocks = blocks
        self._budget = budget
        self._strategy = strategy
        self._tail = 0
        self._pinned: set[int] = set()
        self._permanent_tokens = 0
        self._running = 0  # where the exchange starts that the model has yet to answer
        self._latest_from: dict[str, int] = {}

    def add(self, now: int, role: str) -> None:
        block = self._blocks[now]
        has_lost_its_source = block.needs < self._blocks[self._tail].positions.start
        self.size += block.in_full if has_lost_its_source else block.tokens
        self._permanent_tokens += block.in_full * block.is_permanent
        if block.speaker:
            self._latest_from[block.speaker] = now
        if role == "assistant" or (role != "system" and not self._blocks[self._running].has_results):
            self._running = now

    def cut(self, now: int) -> None:
        self._pinned = set(self._latest_from.values())
        required = (self._blocks[i] for i in self._pinned.union(range(self._running, now + 1)))
        fixed = self._permanent_tokens + NOTE_TOKENS + sum(b.in_full for b in required if not b.is_permanent)
        room = self._budget - fixed
        least, most = _SUMMARY_TOKENS
        has_summary = self._strategy != "trim" and room // 3 >= least
        self.summary_tokens = min(room // 3, most) if has_summary else 0
        self.size = fixed + self._keep_recent(now, room) + self.summary_tokens

    def dropped(self) -> list[int]:
        older = enumerate(self._blocks[: self._tail])
        return [
            index
            for i, block in older
            if not block.is_permanent and i not in self._pinned
            for index in block.positions
        ]

    def _keep_recent(self, now: int, room: int) -> int:
        """Move the tail to the running exchange, then back as far as its share allows. Return the cost."""
        keeps_few = self._strategy == "summarize"
        share = room // (2 if keeps_few else 3)
        floor, self._tail, spent = self._tail, self._running, 0
        while self._tail > floor:
            earlier = self._blocks[self._tail - 1]
            cost = 0 if earlier.is_permanent or self._tail - 1 in self._pinned else earlier.in_full
            has_enough = (
                keeps_few and self._blocks[now].positions.stop - earlier.positions.stop >= _RECENT_MESSAGES
            )
            if has_enough or spent + cost > share:
                break
            self._tail, spent = self._tail - 1, spent + cost
        return spent


def _blocks(transcript: Transcript, sizes: Sequence[Size]) -> list[_Block]:
    views = transcript.views
    last_answer = {answer.call_position: answer.position for answer in transcript.answers}
    starts, open_until, last_role = [], -1, ""
    next_roles = [*(view.role for view in views[1:]), ""]
    for index, view in enumerate(views):
        # The items of one reply belong together: reasoning must not be parted from what it led to.
        continues = view.role == "tool" or (view.role == "assistant" == last_role)
        is_inside_reply = view.role == "system" and last_role == "assistant" == next_roles[index]
        last_role = last_role if is_inside_reply else view.role
        continues |= is_inside_reply
        if index == 0 or (index > open_until and not continues):
            starts.append(index)
        open_until = max(open_until, last_answer.get(index, -1))
    task = next(
        (index for index, view in enumerate(views) if view.role == "user" and not is_note(view)), None
    )
    blocks = []
    for span in map(range, starts, [*starts[1:], len(views)]):
        speakers = [views[i].role for i in span if _is_from_user(views[i])]
        blocks.append(
            _Block(
                span,
                sum(sizes[i].tokens for i in span),
                sum(sizes[i].in_full for i in span),
                min(sizes[i].needs for i in span),
                any(i == task or views[i].lasting for i in span),
                any(views[i].results for i in span),
                speakers[-1] if speakers else "",
            )
        )
    return blocks


def _is_from_user(view: View) -> bool:
    return (view.role == "user" and not is_note(view)) or (view.role == "tool" and bool(view.text))
