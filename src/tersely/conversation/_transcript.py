"""A message list as the stages see it: each message read, and each result paired with its call."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tersely._markers import refs_in
from tersely._report import Notice
from tersely.conversation._wire.base import Call, Path, Result, View, Wire
from tersely.conversation._wire.formats import WIRES, common_wire, read_message

# Providers make random IDs. Others, such as call_0 or a tool's name, recur in every conversation.
RANDOM_ID = re.compile(r"(?=[A-Za-z]{0,40}[0-9])[A-Za-z0-9]{12}")
_PART = 600  # characters from each source, so that a long message cannot drown the others
# Coding agents put dates, folders and reminders in the user's message. The user did not ask about those.
_ADDED_BY_AGENT = re.compile(r"<(system-reminder|session_context|environment_context)>.*?(?:</\1>|\Z)", re.S)


class Answer(NamedTuple):
    """A tool result in its place."""

    position: int  # the index of its message
    result: Result
    call: Call | None  # None if the list does not hold it
    call_position: int

    @property
    def tool(self) -> str:
        """Empty if neither the call nor the result names it."""
        return self.call.name if self.call else self.result.tool

    @property
    def is_for_code(self) -> bool:
        """Whether a program that the model wrote will parse it."""
        return self.result.by_code or bool(self.call and self.call.by_code)

    @property
    def visible_call(self) -> Call | None:
        """The call, if a pointer may name it: the model never sees what goes to its program."""
        return None if self.is_for_code else self.call


class Transcript:
    """Reads `messages` in any wire format. Iterate `views` for messages and `answers` for results."""

    def __init__(self, messages: Any) -> None:
        self.messages = messages
        self.views: list[View] = []
        self.answers: list[Answer] = []
        self.wire: Wire = WIRES["openai"]  # plain text messages fit it
        self.warnings: tuple[Notice, ...] = ()
        if not isinstance(messages, list | tuple):
            self._warn(f"Expected a list of messages, not {type(messages).__name__}.")
            return
        wires: dict[str, Wire] = {}
        for message in messages:
            view, wire = read_message(message)
            self.views.append(view)
            if wire:
                wires[wire.name] = wire
        unknown = next((i for i, view in enumerate(self.views) if view.role == "unknown"), None)
        if (common := common_wire(wires.values())) is None:
            self._warn(f"The messages mix the formats {' and '.join(wires)}.")
            return
        self.wire = common
        if unknown is not None:
            self._warn(f"The message at index {unknown} is in none of the formats {', '.join(WIRES)}.")
        self.answers = [Answer(*pair) for pair in pairs(self.views)]

    def edited(self, edits: Iterable[tuple[Answer, Sequence[str]]]) -> Any:
        """A new list in which the given results hold the given texts."""
        if not isinstance(self.messages, list | tuple):
            return self.messages
        changes: dict[int, dict[Path, str]] = defaultdict(dict)
        for answer, texts in edits:
            if tuple(texts) == answer.result.texts:
                continue
            for path, old, new in zip(answer.result.paths, answer.result.texts, texts, strict=True):
                if new != old:
                    changes[answer.position][path] = new
        messages = list(self.messages)
        for index, changed in changes.items():
            messages[index] = self.wire.write(messages[index], changed)
        return messages

    def refs(self) -> set[str]:
        """The references that its markers name."""
        texts = [view.text for view in self.views]
        texts += [text for answer in self.answers for text in answer.result.texts]
        return {ref for text in texts for ref in refs_in(text)}

    def requests(self) -> list[int]:
        """The lengths at which the list was sent to the model, and its length now."""
        roles = [view.role for view in self.views]
        past = [i for i in range(1, len(roles)) if roles[i] == "assistant" != roles[i - 1]]
        return [*past, len(roles)]

    def _warn(self, cause: str) -> None:
        self.warnings = (Notice("unknown-format", f"{cause} What is not understood is left unchanged."),)


def pairs(views: Iterable[View]) -> Iterator[tuple[int, Result, Call | None, int]]:
    """Yield each result after the index of its message, then its call and the index of that call's message.

    A result names its call by id. In Ollama's format it may name only the tool, or nothing: it then answers
    the first such call of the latest reply that has no answer yet.
    """
    # An id may be used again later, by parallel calls that have none, or by several results of one call.
    waiting: dict[str, deque[tuple[Call, int]]] = defaultdict(deque)
    last: dict[str, tuple[Call, int]] = {}
    in_reply: dict[str, deque[Call]] = {}  # by the tool's name, and all of them under ""
    for index, view in enumerate(views):
        if view.calls:
            in_reply = {"": deque(view.calls)}
        for call in view.calls:
            if (queue := waiting[call.id]) and queue[-1][1] != index:
                queue.clear()
            queue.append((call, index))
            if call.name not in (call.id, ""):
                in_reply.setdefault(call.name, deque()).append(call)
        for result in view.results:
            key, candidates = result.call_id, in_reply.get(result.call_id)
            while candidates and key not in waiting:
                key = candidates.popleft().id
            if key in waiting:
                last[key] = (queue := waiting[key]).popleft()
                if not queue:
                    del waiting[key]  # even an empty deque outweighs a short result
            answered, call_position = last.get(key, (None, index))
            yield index, result, answered, call_position


class Queries:
    """Looks only at the messages up to a call, so a later question never changes an earlier result."""

    def __init__(self, transcript: Transcript) -> None:
        self._asked: list[tuple[str, str]] = []
        question = remark = ""
        for view in transcript.views:
            if view.role in ("user", "tool") and (asked := _ADDED_BY_AGENT.sub("", view.text).strip()):
                question, remark = asked, ""
            elif view.text and view.role == "assistant":
                remark = view.text
            self._asked.append((question, remark))

    def of(self, answer: Answer) -> str:
        question, remark = self._asked[answer.call_position]
        return query_for(answer.call, question[:_PART], remark[-_PART:])


def query_for(call: Call | None, *context: str) -> str:
    arguments = call.arguments[:_PART].replace("\\n", " ") if call else ""
    return "\n".join(part for part in (arguments, *context) if part)
