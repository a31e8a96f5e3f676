"""What every store does, on top of a few operations on bytes."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Self

from tersely._errors import ConfigError, StoreError, UnknownRefError
from tersely._tokens import require_text

DEFAULT_NAMESPACE = "default"
_SHORT_DIGITS = 15
NOTE = "note:"
RECORD_SECONDS = 30 * 24 * 3600  # how long a record lasts after its last use

Records = dict[str, dict[str, bytes]]  # by key, then by variant


class BrokenStoreError(StoreError):
    """Waiting will not help, and what was saved there cannot be expected back."""


class Store(ABC):
    """Originals by reference. No original expires unless pruned, and namespaces never see each other."""

    def __init__(self, *, namespace: str = DEFAULT_NAMESPACE) -> None:
        if not isinstance(namespace, str) or not namespace or not namespace.isprintable():
            raise ConfigError(f"namespace must be a printable, non-empty string, not {namespace!r}.")
        self.namespace = namespace
        self._backlog: Records = {}  # what could not be written yet
        self._pruned_at = 0.0

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"_pruned_at": 0.0, **state, "_backlog": {}})

    def __deepcopy__(self, memo: object) -> Self:
        # Frameworks copy what they are given, and a marker from the copy must resolve in the original.
        return self

    def put(self, text: str) -> str:
        """Save `text` and return its reference, which follows from the content."""
        require_text(text)
        data = encode(text)
        for ref in refs_of(data):
            if self._add(ref, data) == data:
                return ref
        raise StoreError("The store is damaged: it holds other text under this text's reference.")

    def get(self, ref: str) -> str:
        """Return the text that was saved under `ref`."""
        data = self._read(ref) if isinstance(ref, str) and ref.isascii() and ref.isalnum() else None
        if data is None:
            raise UnknownRefError(
                f"Nothing is stored under the reference {ref!r}. Run the tool again to get its output."
            )
        if ref not in refs_of(data):
            raise StoreError(f"The text stored under {ref} is damaged. Run the tool again to get its output.")
        return _decode(data)

    def prune(self, older_than: timedelta) -> int:
        """Delete what was last saved longer ago than `older_than`, and return how many entries went."""
        if not isinstance(older_than, timedelta) or older_than < timedelta(0):
            raise ConfigError(f"older_than must be a timedelta of zero or more, not {older_than!r}.")
        until = time.time() - older_than.total_seconds()
        self._pruned_at = max(self._pruned_at, until)
        return self._delete_until(until)

    def _remember(self, key: str, text: str) -> str:
        """Keep text that cannot be made again, such as a summary. The first writer's text is returned."""
        return _decode(self._add(NOTE + key, encode(text)))

    def _recall(self, key: str) -> str | None:
        data = self._read(NOTE + key)
        return None if data is None else _decode(data)

    @abstractmethod
    def _add(self, key: str, data: bytes) -> bytes:
        """Atomically save `data` unless `key` is taken, renew the key's age, and return what it holds."""

    @abstractmethod
    def _read(self, key: str) -> bytes | None: ...

    @abstractmethod
    def _read_records(self, keys: Sequence[str], entries: Sequence[str] = ()) -> tuple[Records, set[str]]:
        """In one trip: the records under `keys` that have not expired, and which `entries` are there."""

    @abstractmethod
    def _write(
        self, originals: Mapping[str, bytes], records: Records, renewed: Sequence[str] = ()
    ) -> set[str]:
        """In one trip, save these and renew the age of others. Return the references that hold other data.

        An empty variant of a record is deleted.
        """

    @abstractmethod
    def _delete_until(self, timestamp: float) -> int:
        """Records go too, but are not counted."""


def require_store(store: object) -> None:
    if not isinstance(store, Store):
        raise ConfigError(f"store must be a tersely store, such as MemoryStore(), not {store!r}.")


def refs_of(data: bytes) -> tuple[str, str]:
    """The short reference, and the full one that stands in if two texts ever share the short one."""
    # Decimal digits cost the same number of tokens whatever they are, and fewer per bit than hex.
    digits = f"{int.from_bytes(hashlib.sha256(data).digest()):078d}"
    return "r" + digits[-_SHORT_DIGITS:], "r" + digits


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _decode(data: bytes) -> str:
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        raise StoreError("The store is damaged: an entry is no longer text.") from None
