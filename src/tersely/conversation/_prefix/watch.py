"""Notices when a conversation gets nothing from the provider's cache, and says why. It keeps no text."""

import zlib
from collections.abc import Iterable, Mapping
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from tersely._report import Notice
from tersely.conversation._cache import Cache, digest
from tersely.conversation._prefix.marks import cache_marks, unmarked
from tersely.conversation._request import Request
from tersely.conversation._transcript import RANDOM_ID
from tersely.conversation._wire.base import View, as_json, field, items, string
from tersely.conversation._wire.tools import shown_tools
from tersely.models import traits_of

CACHE_OFF, CACHE_BROKEN = "cache-off", "cache-broken"
_LEAST_CACHED_TOKENS = 1024
_CHARACTERS_PER_TOKEN = 4
_MOST_ALIKE = 16  # conversations that have had the same replies so far
_CACHE_BYTES = 32_000_000
_PER_REQUEST = "x-anthropic-billing-header"  # Claude Code's first line, which the provider leaves out
_NO_MARKS = Notice(
    CACHE_OFF,
    "This model caches only what is marked, and the conversation has no marks, so each request pays in full "
    "for all of it. Add cache_control, or pass cache=True to wrap or --cache to the proxy.",
)


class Fingerprint(NamedTuple):
    """Checksums of a request's parts, which are the same in every process."""

    tools: tuple[tuple[str, int], ...]
    system: tuple[int, ...]  # of each line
    messages: tuple[int, ...]
    place: bytes  # tells its conversation, and how many replies that has had
    place_before: bytes  # the same for the request before it; empty for the first
    is_cacheable: bool  # long enough
    lacks_marks: bool

    @property
    def preamble(self) -> int:
        return _checksum(str((self.tools, self.system)))


def fingerprint(body: Mapping[str, Any], request: Request, model: str) -> Fingerprint:
    views = request.transcript.views
    leading = [view.text for view in takewhile(lambda view: view.role == "system", views)]
    system = "\n".join([*_texts_of(request.system), *leading])
    tools = [(_name_of(tool), as_json(unmarked(tool))) for tool in _declared(shown_tools(request.tools))]
    contents = ["" if index < len(leading) else _content_of(view) for index, view in enumerate(views)]
    size = len(system) + sum(len(text) for _, text in tools) + sum(map(len, contents))
    least = traits_of(model).least_cached_tokens
    *_, before, place = [b"", *_places(views, model)]
    return Fingerprint(
        tuple((name, _checksum(text)) for name, text in tools),
        tuple(map(_checksum, system.split("\n"))),
        tuple(map(_checksum, contents)),
        place,
        before,
        size >= _CHARACTERS_PER_TOKEN * (least or _LEAST_CACHED_TOKENS),
        bool(least) and not any(cache_marks(body)),
    )


class CacheWatch:
    """Gives each warning once for a conversation. Safe under threads."""

    def __init__(self) -> None:
        self._earlier = Cache[tuple[tuple[Fingerprint, frozenset[str]], ...]](_CACHE_BYTES)

    def check(self, request: Fingerprint) -> tuple[list[Notice], list[Notice]]:
        """Return what is wrong with this request, and the part of that which has yet to be said."""
        candidates = self._earlier.get(request.place_before) or ()
        changes = [(_change(earlier, request), said) for earlier, said in reversed(candidates)]
        change, said = min(changes, key=lambda pair: bool(pair[0]), default=("", frozenset[str]()))
        faults = []
        if request.place_before and request.is_cacheable:
            faults += [_NO_MARKS] * request.lacks_marks
            faults += [Notice(CACHE_BROKEN, f"The prompt cache was lost: {change}")] * bool(change)
        alike = (
            *(self._earlier.get(request.place) or ())[-_MOST_ALIKE:],
            (request, said | {f.code for f in faults}),
        )
        size = sum(100 * len(each.tools) + 40 * len(each.system + each.messages) for each, _ in alike)
        self._earlier.replace(request.place, alike, size)
        return faults, [fault for fault in faults if fault.code not in said]


def _change(old: Fingerprint, new: Fingerprint) -> str:
    if old.tools != new.tools:
        if sorted(old.tools) == sorted(new.tools):
            return "the tools came in another order than in the request before. Keep their order fixed."
        name = min(name for name, _ in set(old.tools) ^ set(new.tools) or old.tools)
        what = "changed" if name in dict(old.tools).keys() & dict(new.tools) else "was added or removed"
        return f"the tool {name} {what} since the request before. Offer the same tools throughout."
    if old.system != new.system:
        return (
            f"line {_first_difference(old.system, new.system) + 1} of the system prompt changed since the "
            "request before. Put what varies, such as the time, in the latest message."
        )
    if (index := _first_difference(old.messages, new.messages)) < len(old.messages):
        return f"the message at index {index} was edited or removed since the request before."
    return ""


def _first_difference(old: tuple[int, ...], new: tuple[int, ...]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _places(views: list[View], model: str) -> list[bytes]:
    """One for each request so far. They rest on the model's replies, which a client seldom edits."""
    places = [digest(model, next((view.text for view in views if view.role == "user"), ""))]
    for is_reply, group in groupby(views, lambda view: view.role == "assistant"):
        if is_reply:
            reply = list(group)
            call_ids = [call.id for view in reply for call in view.calls if call.id != call.name]
            if any(map(RANDOM_ID.search, call_ids)):
                places.append(digest(model, *call_ids))
            else:
                places.append(digest(*map(_content_of, reply), after=places[-1]))
    return places


def _content_of(view: View) -> str:
    return "\n".join(
        [view.role, view.text, *(part for call in view.calls for part in call[:3]), *view.result_texts]
    )


def _texts_of(system: object) -> list[str]:
    blocks = [system] if isinstance(system, str) else items(field(system, "parts") or system)
    texts = (block if isinstance(block, str) else string(block, "text") for block in blocks)
    return [text for text in texts if text and not text.startswith(_PER_REQUEST)]


def _declared(tools: Iterable[Any]) -> list[Any]:
    groups = (items(field(tool, "functionDeclarations")) or [tool] for tool in tools)
    return [tool for group in groups for tool in group if not field(tool, "cachePoint")]


def _name_of(tool: object) -> str:
    return string(field(tool, "function") or field(tool, "toolSpec") or tool, "name") or string(tool, "type")


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))
