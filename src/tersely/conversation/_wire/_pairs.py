"""Which call each result answers."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from tersely.conversation._wire._base import Call, Result, View


def pairs(views: Iterable[View]) -> Iterator[tuple[int, Result, Call | None, int]]:
    """Yield each result after the index of its message, then its call and the index of that call's message.

    A result names its call by id. In Ollama's format it may name only the tool, or nothing: it then answers
    the first such call of the latest reply that has no answer yet.
    """
    # An id may be used again later, by parallel calls that have none, or by several results of one call.
    waiting: dict[str, deque[tuple[Call, int]]] = defaultdict(deque)
    last: dict[str, tuple[Call, int]] = {}
    in_reply: dict[str, deque[Call]] = {}  # by the tool's name, and all of them under ""
    for at, view in enumerate(views):
        if view.calls:
            in_reply = {"": deque(view.calls)}
        for call in view.calls:
            if (queue := waiting[call.id]) and queue[-1][1] != at:
                queue.clear()
            queue.append((call, at))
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
            answered, called_at = last.get(key, (None, at))
            yield at, result, answered, called_at
