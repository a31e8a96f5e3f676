"""The record of what a result was sent as, and the key under which it is found.

Later releases must find and read these, so keys and fields never change. docs/stores.md describes them.
A record is encrypted under a key that follows from its result, so only a request that holds the result can
read it.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tersely import _markers
from tersely._report import Step
from tersely.conversation._cache import digest
from tersely.conversation._sealed import opened, sealed
from tersely.conversation._transcript import RANDOM_ID, Answer, Transcript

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
        return sealed(text.encode("utf-8", "surrogatepass"), _secret(place, texts), self.saved)


def _secret(place: bytes, texts: Sequence[str]) -> bytes:
    """It is not the record's key in the store, and cannot be worked out from that."""
    return digest(*texts, after=b"tersely record key\0" + place)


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
            data = opened(data, _secret(place, texts))
        held = json.loads(data.decode("utf-8", "surrogatepass"))
        parts = tuple(part(*pair) for pair in zip(texts, held["parts"], strict=True))
        return Record(parts, held["after"], held["rules"], held["system"], float(held["saved"]))
    except (ValueError, TypeError, KeyError):
        return None


def places(transcript: Transcript, answers: Iterable[Answer]) -> Iterator[bytes]:
    """What sets each result apart from those of other conversations. With its texts, it makes the key.

    Earlier results have no part in it, since a caller may keep either the originals or what was sent.
    """
    asked, upto = b"", 0
    for answer in answers:
        call_id = answer.result.call_id
        place = f"{len(call_id)}:{call_id}".encode("utf-8", "surrogatepass")
        if RANDOM_ID.search(call_id) and not (answer.call and answer.call.name == call_id):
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
