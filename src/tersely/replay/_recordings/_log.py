"""A log of requests repeats the history in every record. Each request in it is counted once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tersely.replay._recordings._conversation import Conversation


class Log:
    def __init__(self) -> None:
        self._by_end: dict[bytes, list[Conversation]] = {}
        self._passed: set[bytes] = set()  # the stages that some conversation went beyond
        self._recorded = Counter[bytes]()  # the stages at which a record ends
        self._ends: set[bytes] = set()  # the same, each after its record's setting
        self._openings: set[bytes] = set()  # the stages of records that are a first request
        self.merged = 0  # records that another one continues

    def add(self, conversation: Conversation) -> bool:
        """Return whether it is more than the start of another."""
        *passed, end = (conversation.setting + stage for stage in conversation.stages[1:])
        self._recorded[_key(conversation, len(passed) + 1)] += 1
        self._ends.add(end)
        if len(conversation.requests) == 1:
            self._openings.add(conversation.stages[-1])
        if end in self._passed:
            self.merged += 1
            return False
        self.merged += sum(len(self._by_end.pop(stage, ())) for stage in passed)
        self._passed.update(passed)
        self._by_end.setdefault(end, []).append(conversation)
        return True

    def continues(self, conversation: Conversation) -> bool:
        """Whether one of its earlier requests is in the log."""
        stages = (conversation.stages[length] for length in conversation.requests[:-1])
        return any(stage in self._recorded or stage in self._openings for stage in stages)

    def conversations(self) -> Iterator[Conversation]:
        """Where a client changed its tools or its history, the requests before that were made only once."""
        left = self._recorded.copy()
        for whole in (conversation for alike in self._by_end.values() for conversation in alike):
            *earlier, last = whole.requests
            recorded = {n: key for n in earlier if (key := _key(whole, n)) in self._recorded}
            taken = max((n for n, key in recorded.items() if left[key] <= 0), default=0)
            if len(earlier) == 1 and not recorded and whole.stages[earlier[0]] in self._openings:
                taken = earlier[0]  # its first request is in the log, under another setting
            if taken:
                conversation = whole.only([*(n for n in recorded if n > taken), last], taken)
                if whole.setting + whole.stages[taken] not in self._ends:
                    conversation = replace(conversation, changes_setting=True)
            else:  # a log may begin with replies in its history, as after a compaction
                conversation = whole.only([n for n in whole.requests if n >= min(recorded, default=0)], 0)
            left.subtract(_key(whole, n) for n in conversation.requests)
            yield conversation


def _key(conversation: Conversation, length: int) -> bytes:
    """Many conversations open with the same words. With a reply among them, the messages alone tell."""
    is_opening = length <= conversation.requests[0]
    return conversation.stages[length] + (conversation.setting if is_opening else b"")
