"""Where to cut a history that has outgrown its budget.

The plan lives through the history request by request and cuts deep each time the budget is passed. So it
is the same in every process, and stays the same, with the provider's cache, until the room has filled again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tersely._markers import stands_for_messages
from tersely._tokens import fair_share
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire.base import View

NOTE_TOKENS = 48  # the markers that say what went
_SUMMARY_TOKENS = (40, 2048)
_RECENT_MESSAGES = 4
_LEAST_RESULT_TOKENS = 60  # a cut needs room for its markers
_LEAST_ROOM = 150  # with less, nothing useful would be left of the running exchange
_QUOTE_TOKENS = 40  # the marker above quoted messages


class Size(NamedTuple):
    """A message's tokens. Its pointers are written out if the message `needs` is dropped."""

    tokens: int
    in_full: int
    needs: int
    results: tuple[int, ...] = ()  # of each text that may be cut, with its pointers written out


class Plan(NamedTuple):
    dropped: list[int]  # indices of messages
    summary_tokens: int
    quoted: list[int]  # those of the dropped that the note gives as text
    quoted_tokens: int
    result_budgets: dict[int, int]  # by the index of a message, the most tokens for each of its results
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
    results: list[int]
    speaker: str  # "user" or "tool" if the user says something in it


def is_note(view: View) -> bool:
    return view.role == "user" and stands_for_messages(view.text)


def plan(transcript: Transcript, sizes: Sequence[Size], budget: int, strategy: str, *, binds: bool) -> Plan:
    """binds: the model signs its thinking over all that came before.

    While calls that came with such thinking are being answered, the thinking can neither stay after a cut nor
    go. So then every exchange goes, and the note quotes the latest ones.
    """
    blocks, requests = _blocks(transcript, sizes), set(transcript.requests())
    history, cut_at, is_mid_round = _History(blocks, budget, strategy), 0, False
    for now, block in enumerate(blocks):
        history.add(now, transcript.views[block.positions.start].role)
        views = [transcript.views[index] for index in block.positions]
        if any(view.role == "assistant" for view in views):
            is_mid_round = binds and block.has_results and any(view.signed for view in views)
        if (
            history.size > budget
            and block.positions.stop in requests
            and history.cut(now, must_quote=is_mid_round)
        ):
            cut_at = block.positions.stop
    return history.plan(cut_at)


class _History:
    """What stays of the blocks so far: those from `_tail` on, those pinned, and the permanent ones."""

    def __init__(self, blocks: Sequence[_Block], budget: int, strategy: str) -> None:
        self.size = 0
        self._summary_tokens = 0
        self._quoted, self._quoted_tokens = range(0), 0  # of the blocks
        self._result_budgets: dict[int, int] = {}
        self._intact_from = 0  # the message above which a pointer's lines may have been cut or dropped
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
        has_lost_its_source = block.needs < self._intact_from
        self.size += block.in_full if has_lost_its_source else block.tokens
        self._permanent_tokens += block.in_full * block.is_permanent
        if block.speaker:
            self._latest_from[block.speaker] = now
        if role == "assistant" or (role != "system" and not self._blocks[self._running].has_results):
            self._running = now

    def cut(self, now: int, *, must_quote: bool) -> bool:
        """Make the blocks up to `now` fit, as far as they can. Return False if they had better stay."""
        running = [i for i in range(self._running, now + 1) if not self._blocks[i].is_permanent]
        exchange = [i for i in running if self._blocks[i].has_results]
        pinned = set(self._latest_from.values()).difference(exchange)
        required = (self._blocks[i] for i in pinned.union(running).difference(exchange))
        fixed = self._permanent_tokens + NOTE_TOKENS + sum(b.in_full for b in required if not b.is_permanent)
        free = self._budget - fixed
        if must_quote and free < _LEAST_ROOM:
            return False
        cost, quotes = self._fit([self._blocks[i] for i in exchange], free, must_quote)
        self._pinned = pinned.union(running).difference(exchange) if quotes else pinned
        least, most = _SUMMARY_TOKENS
        room = free - cost
        has_summary = self._strategy != "trim" and room // 3 >= least
        self._summary_tokens = min(room // 3, most) if has_summary else 0
        cost += self._keep_recent(now, room)
        self._quoted, self._quoted_tokens = (range(self._tail, now + 1), cost) if quotes else (range(0), 0)
        self._intact_from = max(self._intact_from, self._blocks[self._tail].positions.start)
        if quotes:
            self._tail = self._running = now + 1
            self._intact_from = self._blocks[now].positions.stop
            self._latest_from = {who: i for who, i in self._latest_from.items() if i in pinned}
        self.size = fixed + cost + self._summary_tokens
        return True

    def _fit(self, exchange: list[_Block], free: int, must_quote: bool) -> tuple[int, bool]:
        """Have the running exchange's results share what is free. Return its tokens, and if it is quoted."""
        cost = sum(block.in_full for block in exchange) + _QUOTE_TOKENS * must_quote
        if cost <= free or free < _LEAST_ROOM:
            return cost, must_quote
        sizes = [tokens for block in exchange for tokens in block.results]
        rest = cost - sum(sizes)  # calls, thinking and images, which only a quotation can shorten
        least = sum(min(tokens, _LEAST_RESULT_TOKENS) for tokens in sizes)
        quotes = must_quote or rest + least > free
        # A quarter stays free, so that the model can expand a cut before the next one is due.
        room = max(least, (free - rest) * 3 // 4 if rest + least <= free else free // 2)
        each = max(fair_share(sizes, room), _LEAST_RESULT_TOKENS)
        for block in exchange:
            block.in_full -= sum(max(0, tokens - each) for tokens in block.results)
            self._result_budgets |= dict.fromkeys(block.positions, each)
            self._intact_from = block.positions.stop
        cost = rest + sum(min(tokens, each) for tokens in sizes) + _QUOTE_TOKENS * (quotes and not must_quote)
        return cost if cost <= free else free * 3 // 4, quotes

    def plan(self, cut_at: int) -> Plan:
        def gone(indexes: range) -> list[int]:
            blocks = (self._blocks[i] for i in indexes if i not in self._pinned)
            return [position for block in blocks if not block.is_permanent for position in block.positions]

        return Plan(
            gone(range(self._tail)),
            self._summary_tokens,
            gone(self._quoted),
            self._quoted_tokens,
            self._result_budgets,
            cut_at,
        )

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
                [tokens for i in span for tokens in sizes[i].results],
                speakers[-1] if speakers else "",
            )
        )
    return blocks


def _is_from_user(view: View) -> bool:
    return (view.role == "user" and not is_note(view)) or (view.role == "tool" and bool(view.text))
