"""The originals of a manager that was given no store. They live as long as their conversation's messages."""

from typing import Any, Self
from weakref import WeakValueDictionary

from tersely._markers import refs_in
from tersely.conversation import Transcript
from tersely.store import MemoryStore


class _Marked(str):
    """A result that names an original, and keeps alive the stores that may hold it."""

    stores: list[MemoryStore]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, ("".join(self),)


class Originals:
    def __init__(self) -> None:
        self._stores = WeakValueDictionary[str, MemoryStore]()  # by reference

    def stores_for(self, history: Transcript) -> list[MemoryStore]:
        """The stores of the conversations that `history` continues, or else a new one."""
        texts = (text for answer in history.answers for text in answer.result.texts)
        found = [store for text in texts if isinstance(text, _Marked) for store in text.stores]
        # A history that went through JSON has only the references.
        found = found or list(filter(None, map(self._stores.get, sorted(history.refs()))))
        return list(dict.fromkeys(found)) or [MemoryStore()]

    def tied_to(self, messages: list[Any], stores: list[MemoryStore]) -> list[Any]:
        """The same messages, which keep `stores` alive."""
        transcript, messages = Transcript(messages), list(messages)
        for ref in transcript.refs():
            for store in stores:
                if store._read(ref) is not None:
                    self._stores[ref] = store
        for position, result, *_ in transcript.answers:
            marked = {
                path: _Marked(text)
                for path, text in zip(result.paths, result.texts, strict=True)
                if refs_in(text)
            }
            for text in marked.values():
                text.stores = stores
            if marked:
                messages[position] = transcript.wire.write(messages[position], marked)
        return messages
