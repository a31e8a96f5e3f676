"""Has the provider's own tool search load definitions when they are needed.

Signed thinking and the cache both cover the tools, so a conversation keeps the form that it began with.
"""

import json
import time
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from tersely._tokens import Tokenizer
from tersely.conversation._cache import Cache, digest
from tersely.conversation._expand_tool import is_expand_tool
from tersely.conversation._prefix.marks import unmarked
from tersely.conversation._prefix.schemas import lean
from tersely.conversation._request import Request
from tersely.conversation._sealed import opened, saved_at, sealed
from tersely.conversation._wire.base import as_json, field, items, string
from tersely.conversation._wire.tools import Toolbox, is_search_tool
from tersely.models import traits_of
from tersely.store import Ledger, Store

LEAST_TOKENS_TO_DEFER = 10_000  # below this, searching costs more than it saves
_SEARCH_TOOLS = {
    "anthropic": {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
    "openai-responses": {"type": "tool_search"},
}
_SCHEMA_KEYS = {"anthropic": "input_schema", "openai-responses": "parameters"}
_AS_GIVEN = "as given"
_RENEWAL_SECONDS = 3600
_CACHE_BYTES = 16_000_000


class ToolDeferral:
    """With a store it is used even when it is off, to keep each conversation as it began."""

    def __init__(self, store: Store | None, *, is_on: bool) -> None:
        self._store = store
        self._is_on = is_on
        self._forms = Cache[str](_CACHE_BYTES)  # the tools to send, as JSON; empty to send them as given

    def apply(self, body: Any, wire: str, model: str, *, store_is_down: bool = False) -> Any:
        """The body to send: the very one that was given, if nothing changed."""
        tools = field(body, "tools")
        if wire not in _SEARCH_TOOLS or not items(tools) or not (self._is_on or self._store):
            return body
        if not traits_of(model).searches_tools or any(map(_is_deferred, tools)):
            return body
        bare = [unmarked(tool) for tool in tools]
        given = as_json(bare)
        if len(given) < 2 * LEAST_TOKENS_TO_DEFER:
            return body
        request = Request.of(body)
        form = self._form(request, bare, given, wire, store_is_down)
        return {**body, "tools": _with_marks(json.loads(form), tools)} if form else body

    def _form(self, request: Request, tools: list[Any], given: str, wire: str, store_is_down: bool) -> str:
        tools_key = digest(wire, given, after=b"tools")
        if request.is_continued:  # nothing in it tells which conversation it belongs to
            return self._deferred(tools, tools_key, wire) if self._is_on else ""
        keys = _conversation_keys(request, tools_key)
        # An hour on, the record is due to be renewed.
        cache_key = digest(str(int(time.time() // _RENEWAL_SECONDS)), after=keys[0])
        if len(keys) > 1 and (form := self._forms.get(cache_key)) is not None:
            return form
        ledger = Ledger(self._store) if self._store and not store_is_down else None
        records = ledger.read([key.hex() for key in (tools_key, *keys)]) if ledger else {}
        forms = records.get(tools_key.hex(), {})
        # Before the first reply, nothing has been signed or answered.
        names = (records[key.hex()].get("form", b"").decode() for key in keys if key.hex() in records)
        name = next(names, None) if len(keys) > 1 else None
        secret = digest(given, after=b"tersely tools key")
        if name == _AS_GIVEN:
            form = ""
        elif name in forms and (data := opened(forms[name], secret)):
            form = data.decode("utf-8", "surrogatepass")
        elif (form := self._forms.get(keys[0]) if len(keys) > 1 else None) is None:
            # Thinking with no record beside it was signed over the tools as they were given.
            began_without_us = bool(ledger and not ledger.failure and _began_without_us(request))
            form = self._deferred(tools, tools_key, wire) if self._is_on and not began_without_us else ""
        if ledger:
            name = digest(form).hex()[:16] if form else _AS_GIVEN
            ledger.record(keys[0].hex(), "form", name.encode())
            if form and saved_at(forms.get(name, b"")) < time.time() - _RENEWAL_SECONDS:
                ledger.record(
                    tools_key.hex(), name, sealed(form.encode("utf-8", "surrogatepass"), secret, time.time())
                )
            ledger.write()
        form = self._forms.add(digest(form), form, len(form))  # conversations share one copy
        for key in (cache_key, keys[0]):
            self._forms.replace(key, form)
        return form

    def _deferred(self, tools: list[Any], key: bytes, wire: str) -> str:
        if (form := self._forms.get(key)) is None:
            form = (
                as_json(_deferred(tools, wire))
                if _deferrable_tokens(tools, wire) > LEAST_TOKENS_TO_DEFER
                else ""
            )
            self._forms.add(key, form, len(form))
        return form


def _conversation_keys(request: Request, tools_key: bytes) -> list[bytes]:
    """By its opening and its first reply, if it has one yet, and then by its opening alone."""
    views = request.transcript.views
    before = list(takewhile(lambda view: view.role != "assistant", views))
    spoken = request.messages if isinstance(request.messages, str) else ""
    opening = digest(next((view.text for view in before if view.role == "user"), spoken), after=tools_key)
    reply = list(takewhile(lambda view: view.role == "assistant", views[len(before) :]))
    words = [part for view in reply for part in (view.text, *(call.id for call in view.calls))]
    return [digest(*words, after=opening), opening] if reply else [opening]


def _began_without_us(request: Request) -> bool:
    views = request.transcript.views
    return any(view.signed for view in views) and not any(view.tool_changes for view in views)


def _is_deferred(tool: object) -> bool:
    settings = (tool, field(tool, "default_config"), *items(field(tool, "tools")))
    return is_search_tool(tool) or any(field(each, "defer_loading") for each in settings)


def _is_deferrable(tool: object, wire: str) -> bool:
    """The provider's own tools stay, and so does the expand tool, which a cut relies on."""
    is_function = isinstance(tool, Mapping) and _SCHEMA_KEYS[wire] in tool
    return is_function and not any(map(is_expand_tool, Toolbox.of([tool]).offered))


def _deferrable_tokens(tools: list[Any], wire: str) -> int:
    members = (each for tool in tools for each in items(field(tool, "tools")) or [tool])
    return Tokenizer().count(as_json([tool for tool in members if _is_deferrable(tool, wire)]))


def _deferred(tools: list[Any], wire: str) -> list[Any]:
    def deferred(tool: Any) -> Any:
        if members := items(field(tool, "tools")):
            return {**tool, "tools": list(map(deferred, members))}
        if not _is_deferrable(tool, wire):
            return tool
        key = _SCHEMA_KEYS[wire]
        return {**tool, key: lean(tool[key], string(tool, "name")), "defer_loading": True}

    return [*map(deferred, tools), _SEARCH_TOOLS[wire]]


def _with_marks(deferred: list[Any], given: Any) -> list[Any]:
    """A deferred tool cannot hold a cache mark, so the last one moves to the search tool at the end."""
    if marks := [mark for tool in given if (mark := field(tool, "cache_control"))]:
        deferred[-1]["cache_control"] = marks[-1]
    return deferred
