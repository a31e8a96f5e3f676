"""Earlier messages, folded to `context.history.max_items`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tersely._errors import ConfigError, InputError

Message = dict[str, str]
_ROLES = ("user", "assistant", "system")


@dataclass(frozen=True)
class HistoryOverflow:
    """What `on_history_compaction` is given: the messages to fold into one, and those that stay."""

    prompt_id: str
    max_items: int
    overflow: list[Message]
    preserved: list[Message]


def _message(given: Any, name: str) -> Message:
    if (
        not isinstance(given, Mapping)
        or given.keys() != {"role", "content"}
        or given["role"] not in _ROLES
        or not isinstance(given["content"], str)
    ):
        raise InputError(f'{name} must have only a "role" ({", ".join(_ROLES)}) and a "content" of text.')
    return dict(given)


def fold_history(
    prompt_id: str,
    history: Sequence[Mapping[str, str]],
    max_items: int | None,
    on_compaction: Callable[[HistoryOverflow], str | Mapping[str, str]] | None,
) -> list[Message]:
    messages = [_message(given, f"history[{index}]") for index, given in enumerate(history)]
    if max_items is None or len(messages) <= max_items:
        return messages
    split = len(messages) - (max_items - 1)
    older, newer = messages[:split], messages[split:]
    if on_compaction:
        folded = on_compaction(HistoryOverflow(prompt_id, max_items, older, newer))
    else:
        folded = "\n\n".join(["Earlier messages:", *(f"{old['role']}: {old['content']}" for old in older)])
    if isinstance(folded, str):
        return [{"role": "user", "content": folded}, *newer]
    if not isinstance(folded, Mapping):
        raise ConfigError("on_history_compaction must return text or a message.")
    return [_message(folded, "The message from on_history_compaction"), *newer]
