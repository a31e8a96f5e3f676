"""A history in a framework's own classes, retold as a request that any stage can read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tersely.conversation import EXPAND_TOOL_NAME, as_json, read_message

_NUMBER = "retold"  # stages pass on a key that they do not know


def request_of(
    key: str,
    messages: list[Any],
    *,
    can_expand: bool,
    drops_results: bool,
    counted: Iterable[object] = (),
    tool_choice: object = None,
) -> dict[str, Any]:
    """A request with only what has a say in how it is shrunk. `counted` are its tools and system prompt."""
    tools = [{"description": as_json(part)} for part in counted if part]
    return {
        key: messages,
        "tools": tools + [{"name": EXPAND_TOOL_NAME}] * can_expand,
        "context_management": drops_results,
        "tool_choice": tool_choice,
    }


class Changes(NamedTuple):
    """What a stage did, by the places that were told."""

    texts: dict[Any, list[str]]  # the new texts of results
    dropped: set[Any]
    notes: dict[Any, list[str]]  # new messages from the user's side, by the place that follows them, or None


class Retelling:
    """Tell a history in order, have a stage process `request(...)`, and read its `changes`.

    It is in Anthropic's format, which alone can say that thinking is signed, with one message for each place.
    """

    def __init__(self) -> None:
        self._messages: list[dict[str, Any]] = []
        self.places: list[Any] = []

    def said(self, role: str, text: str, place: object = None, images: Iterable[object] = ()) -> None:
        self._tell(role, {"type": "text", "text": text}, place, images)

    def thought(self, text: str, place: object) -> None:
        """Only for thinking that is signed over the history before it."""
        self._tell("assistant", {"type": "thinking", "thinking": text}, place)

    def called(self, call_id: str, name: str, arguments: object, place: object = None) -> None:
        self._tell("assistant", {"type": "tool_use", "id": call_id, "name": name, "input": arguments}, place)

    def answered(
        self, call_id: str, texts: Sequence[str], place: object = None, images: Iterable[object] = ()
    ) -> None:
        content = [{"type": "text", "text": text} for text in texts]
        self._tell("user", {"type": "tool_result", "tool_use_id": call_id, "content": content}, place, images)

    def compacted(self, place: object = None) -> None:
        """The model no longer sees what came before."""
        self._tell("assistant", {"type": "compaction"}, place)

    def request(
        self,
        *,
        can_expand: bool,
        drops_results: bool,
        counted: Iterable[object] = (),
        tool_choice: object = None,
    ) -> dict[str, Any]:
        return request_of(
            "messages",
            self._messages,
            can_expand=can_expand,
            drops_results=drops_results,
            counted=counted,
            tool_choice=tool_choice,
        )

    def edits(self, processed: Mapping[str, Any]) -> list[tuple[Any, list[str]]]:
        """The place and the new texts of each result that changed."""
        return list(self.changes(processed).texts.items())

    def changes(self, processed: Mapping[str, Any]) -> Changes:
        changes, notes = Changes({}, set(self.places), defaultdict(list)), list[str]()
        for message in processed["messages"]:
            if (number := message.get(_NUMBER)) is None:
                notes.append(read_message(message)[0].text)
                continue
            place, told = self.places[number], self._messages[number]
            changes.dropped.discard(place)
            if notes:
                changes.notes[place], notes = notes, []
            if message != told and (block := message["content"][0])["type"] == "tool_result":
                parts = block["content"]
                changes.texts[place] = [parts] if isinstance(parts, str) else [part["text"] for part in parts]
        changes.notes[None] += notes
        return changes

    def _tell(self, role: str, block: dict[str, Any], place: object, images: Iterable[object] = ()) -> None:
        content = [block, *({"type": "image", "source": image} for image in images)]  # only to be measured
        self._messages.append({"role": role, "content": content, _NUMBER: len(self.places)})
        self.places.append(place)
