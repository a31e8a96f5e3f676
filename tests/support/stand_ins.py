"""A model that answers in process, and a store that can go down."""

from tersely import MemoryStore, StoreError
from tersely.models import Reply, Usage


class Summariser:
    """Answers with `reply`: text, or an exception to raise."""

    name = "summariser"
    provider = "openai"

    def __init__(self, reply="The team did routine work.", finish_reason="stop"):
        self.reply, self.finish_reason, self.prompts = reply, finish_reason, []

    def complete(self, messages, **options):
        self.prompts.append(messages[-1]["content"])
        if isinstance(self.reply, Exception):
            raise self.reply
        usage = Usage(input_tokens=100, output_tokens=10, requests=1)
        return Reply(message={}, text=self.reply, finish_reason=self.finish_reason, usage=usage)

    async def acomplete(self, messages, **options):
        return self.complete(messages)


class UnreliableStore(MemoryStore):
    is_down = False

    def _add(self, key, data):
        self._read(key)
        return super()._add(key, data)

    def _read(self, key):
        if self.is_down:
            raise StoreError("The disk is gone.")
        return super()._read(key)

    def _read_records(self, *asked):
        self._read("")
        return super()._read_records(*asked)

    def _write(self, *written):
        self._read("")
        return super()._write(*written)
