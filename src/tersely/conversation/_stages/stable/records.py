"""The record of what a result was sent as, and the key under which it is found.

Later releases must find and read these, so keys and fields never change. docs/stores.md describes them.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tersely import _markers
from tersely._report import Step
from tersely.conversation._cache import digest
from tersely.conversation._transcript import Answer, Transcript

# Providers make random IDs. Others, such as call_0 or a tool's name, recur in every conversation.
_RANDOM_ID = re.compile(r"(?=[A-Za-z]{0,40}[0-9])[A-Za-z0-9]{12}")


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

    def dump(self) -> bytes:
        """An unchanged text is null: the key is its digest."""
        parts = [
            step and [None if step.method == "expand" else text, *_fields(step), ref]
            for text, step, ref in self.parts
        ]
        text = json.dumps({**self._asdict(), "parts": parts}, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "surrogatepass")


def _fields(step: Step) -> tuple[int, int, str, str]:
    return step.input_tokens, step.output_tokens, step.method, step.tool


def load(data: bytes, texts: Sequence[str]) -> Record | None:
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
