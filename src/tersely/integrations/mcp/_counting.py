"""What goes to `tersely stats`. One thread counts and writes, in order, so that no answer waits for it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tersely._markers import ref_in
from tersely._tokens import count_tokens
from tersely.integrations import settings, stats

_background = ThreadPoolExecutor(1)  # Python lets it finish before it exits


def result(tool: str, copies: list[list[str]], sent: list[str]) -> None:
    """A host would have shown only one of the `copies` of a result, and only the largest held all of it."""

    def record() -> None:
        before = max(sum(map(count_tokens, texts)) for texts in copies)
        refs = [ref for text in sent if text not in copies[0] and (ref := ref_in(text))]
        stats.record_result("mcp", tool, before, sum(map(count_tokens, sent)), refs)

    with suppress(RuntimeError):  # Python is exiting
        _background.submit(record)


def expansion(ref: str, answer: str) -> None:
    if not settings.is_off():
        with suppress(RuntimeError):
            _background.submit(lambda: stats.record_expansion(ref, count_tokens(answer)))
