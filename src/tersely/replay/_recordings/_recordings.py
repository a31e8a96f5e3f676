import io
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from tersely._errors import InputError
from tersely._extras import needs_extra
from tersely.content import MAX_INPUT_BYTES, refuse_oversize
from tersely.conversation import CacheWatch, fingerprint
from tersely.replay._recordings._agents import read_database, read_transcript
from tersely.replay._recordings._bodies import conversation_in, one_each
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import records
from tersely.replay._recordings._log import Log

_SQLITE = b"SQLite format 3\0"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_PATTERNS = ("*.json", "*.jsonl", "*.jsonl.zst", "opencode*.db")
_NOT_SEARCHED = ("node_modules", ".git", ".venv")


class Recordings:
    """The conversations in some files, and what was wrong with the rest."""

    def __init__(self) -> None:
        self._log = Log()
        self._watch = CacheWatch()
        self._sessions: list[Conversation] = []
        self._replies: set[tuple[str, bytes]] = set()
        self._found = 0
        self.warnings: dict[str, None] = {}  # each once, in order
        self.skipped: list[str] = []  # each place, and why
        self.passed_over = 0  # files in folders that hold no conversation

    @property
    def conversations(self) -> list[Conversation]:
        return [*self._log.conversations(), *self._sessions]

    @property
    def merged(self) -> int:
        return self._log.merged

    def read_path(self, path: Path) -> None:
        if not path.is_dir():
            self._read_file(path)
            return
        for file in _files_in(path):
            found, skipped = self._found, len(self.skipped)
            try:
                self._read_file(file)
            except InputError as error:
                self.skipped.append(str(error))
                continue
            if self._found == found:  # an agent's folder also holds its settings and caches
                del self.skipped[skipped:]
                self.passed_over += 1

    def read(self, name: str, file: BinaryIO) -> None:
        data = file.read(MAX_INPUT_BYTES + 1)
        try:
            refuse_oversize(len(data))
            if data.startswith(_ZSTANDARD):
                refuse_oversize(len(data := _decompressed(data)))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        text = data.decode(json.detect_encoding(data), "replace")
        del data
        if not text.strip():
            self._skip(name, "it is empty")
            return
        found = records(name, text)
        for record in found:
            if record.fault:
                self._skip(record.place, record.fault)
        found = [record for record in found if not record.fault]
        if (sessions := read_transcript(name, found, self._skip)) is not None:
            self._add_sessions(sessions)
            return
        for place, value, _ in one_each(name, found):
            try:
                self._add(conversation_in(place, value))
            except InputError as error:
                self._skip(place, str(error))

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None

    def all_warnings(self) -> list[str]:
        """With one for all that was skipped."""
        more = len(self.skipped) - 1
        rest = f" {more:,} more {'was' if more == 1 else 'were'} skipped; --json lists them." * (more > 0)
        return [*(first + rest for first in self.skipped[:1]), *self.warnings]

    def _read_file(self, path: Path) -> None:
        name = os.fsencode(path).decode(errors="replace")
        try:
            with open(path, "rb") as file:
                if not file.peek(len(_SQLITE)).startswith(_SQLITE):
                    self.read(name, file)
                    return
        except OSError as error:
            raise InputError(f"{name}: It cannot be read: {error.strerror}.") from None
        self._add_sessions(read_database(name, path, self._skip))

    def _add(self, conversation: Conversation) -> None:
        self._found += 1
        # Only a request as it was sent shows that it had no marks. A saved history does not.
        if conversation.rest.keys().isdisjoint(("max_tokens", "modelId")) and not self._log.continues(
            conversation
        ):
            conversation = replace(conversation, lacks_marks=False)
        request = conversation.request
        body = conversation.body(conversation.transcript.messages)
        seen = fingerprint(body, request, request.model)._replace(lacks_marks=conversation.lacks_marks)
        for notice in self._watch.check(seen)[1]:
            self.warn(str(notice))
        if self._log.add(conversation):
            for notice in conversation.transcript.warnings:
                self.warn(f"{conversation.place}: {notice.message}")

    def _add_sessions(self, sessions: Iterable[Conversation]) -> None:
        """A session that was forked or resumed starts with a copy of requests that another file holds."""
        for session in sessions:
            self._found += 1
            keys = {n: (session.replies[n], session.stages[n]) for n in session.requests}
            known = max((n for n, key in keys.items() if key in self._replies), default=0)
            self._replies.update(keys.values())
            if new := [n for n in session.requests if n > known]:
                self._sessions.append(session.only(new, known))

    def _skip(self, place: str, cause: str) -> None:
        self.skipped.append(f"{place}: skipped, since {cause}.")


def _files_in(top: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(top):
        below[:] = sorted(name for name in below if name not in _NOT_SEARCHED)
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if any(map(path.match, _PATTERNS)) and path.is_file())


def _decompressed(data: bytes) -> bytes:
    with needs_extra("replay"):
        import zstandard

    try:
        reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True)
        return reader.read(MAX_INPUT_BYTES + 1)
    except zstandard.ZstdError as error:
        raise InputError(f"It cannot be decompressed: {error}.") from None
