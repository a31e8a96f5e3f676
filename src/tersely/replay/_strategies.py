"""The ways of sending a conversation that are compared."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from tersely._errors import ConfigError
from tersely.conversation import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    CompressionManager,
    ContextCompactor,
    StableCompressor,
    expand_tool_schema,
)
from tersely.replay._recordings import Conversation, Recordings
from tersely.store import MemoryStore

_CLEARED = "[cleared]"
_LOOK_AHEAD = 8  # a stable stage is given up to an eighth more than the request
# A stage that edits history must read all of every request, so its work grows with the square of this.
_MOST_REQUESTS = 250


class Change(NamedTuple):
    """A request: the first `kept` messages of the one before, and then `messages`."""

    kept: int
    messages: Sequence[Any]


Warn = Callable[[str], None]
_Stage = StableCompressor | CompressionManager | ContextCompactor


@dataclass(frozen=True)
class Strategy:
    key: str
    name: str
    changes: Callable[[Conversation, Warn], Iterator[Change]]
    is_stable: bool = False  # each result has one form, whichever request holds it
    offers_expand: bool = False


@dataclass(frozen=True, kw_only=True)
class Settings:
    keep: int
    result_budget: int | None
    tool_budgets: Mapping[str, int]
    exclude_tools: Sequence[str]
    max_context_tokens: int | None


def choose_strategies(keys: Sequence[str], settings: Settings, recordings: Recordings) -> list[Strategy]:
    """Doing nothing, and then the strategies with these keys, or else all that are worth running."""
    baseline, *others = _strategies(settings)
    if "compactor" in keys and settings.max_context_tokens is None:
        raise ConfigError("The compactor needs --max-context-tokens.")
    left_out = {strategy.key for strategy in others}.difference(keys) if keys else set()
    conversations = recordings.conversations
    if not keys and all(each.agent for each in conversations):
        left_out = {"manager"}  # a coding agent cannot be given it
    elif not keys and any(len(each.requests) > _MOST_REQUESTS for each in conversations):
        left_out = {"manager"}
        recordings.warn(
            f"CompressionManager is left out: it is slow to replay past {_MOST_REQUESTS} requests in one "
            "conversation. To include it, give --strategy manager."
        )
    return [baseline, *(strategy for strategy in others if strategy.key not in left_out)]


def _strategies(settings: Settings) -> Iterator[Strategy]:
    excluded, keep = settings.exclude_tools, settings.keep
    yield Strategy("nothing", "Doing nothing", lambda conversation, _: _unchanged(conversation))
    yield _of_stage("stable", "StableCompressor", lambda: StableCompressor(exclude_tools=excluded))
    yield _of_stage(
        "stable-store",
        "StableCompressor with a store",
        lambda: StableCompressor(
            MemoryStore(),
            result_budget=settings.result_budget,
            tool_budgets=settings.tool_budgets,
            exclude_tools=excluded,
            record=False,
        ),
        offers_expand=True,
    )
    yield _of_stage("manager", "CompressionManager", lambda: CompressionManager(exclude_tools=excluded))
    if limit := settings.max_context_tokens:
        yield _of_stage(
            "compactor", f"ContextCompactor at {limit:,}", lambda: ContextCompactor(limit, reserve_tokens=0)
        )
    yield Strategy(
        "keep-last",
        "Keeping the last result" if keep == 1 else f"Keeping the last {keep} results",
        lambda conversation, _: _keeping_last(keep, conversation),
    )


def _of_stage(key: str, name: str, new_stage: Callable[[], _Stage], offers_expand: bool = False) -> Strategy:
    is_stable = isinstance(new_stage(), StableCompressor)

    def changes(conversation: Conversation, warn: Warn) -> Iterator[Change]:
        transcript, stage = conversation.transcript, new_stage()
        key, tool = transcript.wire.messages_key, expand_tool_for(conversation) if offers_expand else None
        tools = conversation.request.tools
        added = {"tools": [*(tools if isinstance(tools, list) else ()), tool]} if tool else {}
        sent: list[Any] = []
        processed: list[Any] = []
        covered = 0
        for length in conversation.lengths:
            if length <= covered:
                yield Change(len(sent), new := processed[len(sent) : length])
                sent += new
                continue
            # Looking ahead keeps the work linear. Each run is still compared with all that was sent.
            covered = length + length // _LOOK_AHEAD if is_stable else length
            result = stage.process_request(conversation.body(transcript.messages[:covered]) | added)
            for notice in result.warnings:
                if notice.code != "unknown-format":  # said when the file was read
                    warn(f"{name}: {notice.message}")
            processed = result.body[key]
            request = processed[:length] if is_stable else processed
            pairs = zip(sent, request, strict=False)
            kept = sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1] or pair[0] == pair[1], pairs))
            yield Change(kept, request[kept:])
            sent = request

    return Strategy(key, name, changes, is_stable, offers_expand)


def expand_tool_for(conversation: Conversation) -> dict[str, Any] | None:
    """The definition to add to a conversation that uses tools and lacks it."""
    request, wire = conversation.request, conversation.transcript.wire
    if request.offers_expand or not (request.tools or conversation.transcript.answers):
        return None
    return wire.tool_definition(EXPAND_TOOL_NAME, EXPAND_TOOL_DESCRIPTION, expand_tool_schema())


def _unchanged(conversation: Conversation) -> Iterator[Change]:
    for kept, length in zip([0, *conversation.lengths], conversation.lengths, strict=False):
        yield Change(kept, conversation.transcript.messages[kept:length])


def _keeping_last(keep: int, conversation: Conversation) -> Iterator[Change]:
    """What many frameworks offer: every older result is blanked."""
    transcript = conversation.transcript
    messages, answers = list(transcript.messages), transcript.answers
    arrived = cleared = 0
    for kept, length in zip([0, *conversation.lengths], conversation.lengths, strict=False):
        while arrived < len(answers) and answers[arrived].position < length:
            arrived += 1
        for at, result, *_ in answers[cleared : max(arrived - keep, 0)]:
            if any(text != _CLEARED for text in result.texts):
                messages[at] = transcript.wire.write(messages[at], dict.fromkeys(result.paths, _CLEARED))
                kept = min(kept, at)
            cleared += 1
        yield Change(kept, messages[kept:length])
