"""The record of what a result was sent as, and the key under which it is found.

Later releases must find and read these, so keys and fields never change. docs/stores.md describes them.
A record is encrypted under a key that follows from its result, so only a request that holds the result can
read it.
"""

import json
import os
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tersely import _markers
from tersely._report import Step
from tersely.conversation._cache import digest
from tersely.conversation._transcript import Answer, Transcript

# Providers make random IDs. Others, such as call_0 or a tool's name, recur in every conversation.
_RANDOM_ID = re.compile(r"(?=[A-Za-z]{0,40}[0-9])[A-Za-z0-9]{12}")
_VERSION = 2
_HEADER = struct.Struct(">Bd12s")  # the version, when it was saved, and the nonce
_PLAIN = b"{"  # version 1 is bare JSON


class Sent(NamedTuple):
    """What one text of a result became."""

    text: str
    step: Step | None = None
    ref: str | None = None


class Record(NamedTuple):
    parts: tuple[Sent, ...]
    after: str  # the digest of what the results before it were sent as
    rules: str  # the digest of the options, and of what the request allowed
    system: str  # for a cut, the digest of the system prompt that it was last sent with
    saved: float

    @property
    def is_cut(self) -> bool:
        return any(part.ref for part in self.parts)

    @property
    def has_pointers(self) -> bool:
        return any(
            step and step.tokens_saved > 0 and _markers.may_point(text) for text, step, _ in self.parts
        )

    def dump(self, place: bytes, texts: Sequence[str]) -> bytes:
        """`texts` are those of the result. An unchanged one is null in the record."""
        parts = [
            step and [None if step.method == "expand" else text, *_fields(step), ref]
            for text, step, ref in self.parts
        ]
        text = json.dumps({**self._asdict(), "parts": parts}, ensure_ascii=False, separators=(",", ":"))
        nonce = os.urandom(12)
        header = _HEADER.pack(_VERSION, self.saved, nonce)
        return header + _cipher(place, texts).encrypt(nonce, text.encode("utf-8", "surrogatepass"), header)


def _cipher(place: bytes, texts: Sequence[str]) -> AESGCM:
    """Its key is not the record's name in the store, and cannot be worked out from that."""
    return AESGCM(digest(*texts, after=b"tersely record key\0" + place))


def saved_at(data: bytes) -> float:
    """When a record was saved, or 0 if only its content can tell."""
    return _HEADER.unpack_from(data)[1] if len(data) > _HEADER.size and data[0] == _VERSION else 0.0


def _fields(step: Step) -> tuple[int, int, str, str]:
    return step.input_tokens, step.output_tokens, step.method, step.tool


def load(data: bytes, place: bytes, texts: Sequence[str]) -> Record | None:
    """None if it is damaged, which is no worse than lost."""

    def part(given: str, held: list[object] | None) -> Sent:
        match held:
            case None:
                return Sent(given)
            case [
                str() | None as text,
                int(before),
                int(after),
                str(how),
                str(tool),
                str() | None as ref,
                *_,
            ]:
                step = Step(method=how, input_tokens=before, output_tokens=after, tool=tool)
                return Sent(given if text is None else text, step, ref)
        raise ValueError

    try:
        if not data.startswith(_PLAIN):
            header, sealed = data[: _HEADER.size], data[_HEADER.size :]
            data = _cipher(place, texts).decrypt(_HEADER.unpack(header)[2], sealed, header)
        held = json.loads(data.decode("utf-8", "surrogatepass"))
        parts = tuple(part(*pair) for pair in zip(texts, held["parts"], strict=True))
        return Record(parts, held["after"], held["rules"], held["system"], float(held["saved"]))
    except (ValueError, TypeError, KeyError, InvalidTag, struct.error):
        return None


def places(transcript: Transcript, answers: Iterable[Answer]) -> Iterator[bytes]:
    """What sets each result apart from those of other conversations. With its texts, it makes the key.

    Earlier results have no part in it, since a caller may keep either the originals or what was sent.
    """
    asked, upto = b"", 0
    for answer in answers:
        call_id = answer.result.call_id
        place = f"{len(call_id)}:{call_id}".encode("utf-8", "surrogatepass")
        if _RANDOM_ID.search(call_id) and not (answer.call and answer.call.name == call_id):
            yield place
            continue
        for view in transcript.views[upto : answer.position]:
            if view.role == "user":
                asked = digest(view.text, after=asked)
        upto = answer.position
        yield place + asked


def key_of(place: bytes, texts: Iterable[str]) -> str:
    return digest(*texts, after=place).hex()


def key_of_opening(transcript: Transcript) -> str:
    """The key under which a conversation is on record before it has any result."""
    views = takewhile(lambda view: not view.results, transcript.views)
    return digest(*(view.text for view in views if view.role == "user"), after=b"opening").hex()
