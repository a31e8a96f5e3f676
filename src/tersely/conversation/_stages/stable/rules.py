"""What may be done to a new result: the stage's options, narrowed by what the request allows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

from tersely.content import EARLIEST_CUT, Ranker
from tersely.conversation._cache import Cache, digest
from tersely.conversation._reads import can_do_without_numbers
from tersely.conversation._request import Request
from tersely.conversation._stages.stable.records import key_of, places
from tersely.conversation._transcript import Answer

SMALLEST_BUDGET = 50


class Options(NamedTuple):
    budget: int | None
    tool_budgets: Mapping[str, int]
    excluded: frozenset[str]
    only_new: bool
    record: bool
    ranker: Ranker | None


@dataclass(frozen=True)
class Rules:
    cuts: bool
    points: bool
    budget: int | None = None  # None: the kind of content decides
    leaves_alone: bool = False
    drops_numbers: bool = False  # of most lines in a read
    has_ranker: bool = False

    @cached_property
    def name(self) -> str:
        """The same in every release, since records are found by it."""
        fields = (
            self.cuts,
            self.points,
            self.budget,
            self.leaves_alone,
            *[True] * self.drops_numbers,
            *["ranker"] * self.has_ranker,
        )
        return digest(*map(str, fields)).hex()[:16]

    def without_cuts(self) -> "Rules":
        return replace(self, cuts=False, budget=None, has_ranker=False)


class ListedResult(NamedTuple):
    answer: Answer
    place: bytes
    rules: Rules
    is_answered: bool

    @property
    def key(self) -> str:
        return key_of(self.place, self.answer.result.texts)

    @property
    def call_words(self) -> tuple[str, str]:
        call = self.answer.call
        return (call.name, call.arguments) if call else ("", "")

    @property
    def may_be_cut(self) -> bool:
        """A token is at least a byte. This spares a short result the search for its query."""
        if not self.rules.cuts:
            return False
        most_tokens = sum(
            [len(text) if text.isascii() else 4 * len(text) for text in self.answer.result.texts]
        )
        return most_tokens > (self.rules.budget or EARLIEST_CUT)


def list_results(
    request: Request, options: Options, threads: Cache[bool], *, has_store: bool
) -> list[ListedResult]:
    """threads: the IDs of the calls that were answered in one of Anthropic's threads."""
    transcript = request.transcript
    answers = transcript.answers
    # When Anthropic has lost a thread, or its SDK gives one up, the whole history is sent again. The thinking
    # in it is signed over each result as it was first sent, without its call, so the call may have no say.
    call_ids = (answer.result.call_id for answer in answers)
    in_thread = (
        {each for each in call_ids if threads.get(each.encode(errors="replace"))} if threads else set()
    )
    if request.is_thread or in_thread:
        answers = [
            answer._replace(call=None) if request.is_thread or answer.result.call_id in in_thread else answer
            for answer in answers
        ]
    elif request.tools is not None and request.offers_expand:
        # Where the provider keeps the history, a result whose call is not here may be an expansion.
        answers = [answer for answer in answers if answer.call]

    @cache
    def rules_for(tool: str, is_for_code: bool, drops_numbers: bool, is_in_thread: bool) -> Rules:
        parsed = request.toolbox.parsed
        is_parsed = tool in parsed if tool else bool(parsed)  # without its call, it may be any tool's
        is_excluded = bool(options.excluded) if is_in_thread else tool in options.excluded
        cuts = has_store and request.can_expand and not is_in_thread
        points = not (request.drops_results or transcript.wire.drops_results or is_in_thread)
        budget = options.tool_budgets.get(tool, options.budget) if cuts else None
        return Rules(
            cuts,
            points,
            budget,
            is_for_code or is_parsed or is_excluded,
            drops_numbers,
            cuts and bool(options.ranker),
        )

    replies = (
        index
        for index in reversed(range(len(transcript.views)))
        if transcript.views[index].role == "assistant"
    )
    last_reply = next(replies, -1)
    where = places(transcript, answers) if has_store and options.record else [b""] * len(answers)
    return [
        ListedResult(
            each,
            place,
            rules_for(
                each.tool, each.is_for_code, drops, request.is_thread or each.result.call_id in in_thread
            ),
            each.position < last_reply,
        )
        for each, place, drops in zip(
            answers, where, can_do_without_numbers(answers, request.toolbox), strict=True
        )
    ]
