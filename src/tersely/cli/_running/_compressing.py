"""Compresses what a command printed, after any first lines that have been shown."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from tersely import _markers
from tersely._errors import TerselyError
from tersely._report import Step
from tersely._tokens import count_tokens
from tersely.cli._io import decode, left_alone, write_result, write_saving
from tersely.cli._running._bytes import is_utf8, warn_left_alone, write
from tersely.cli._running._job import Job
from tersely.content import Compressed, files_read, shrink
from tersely.integrations import settings, stats
from tersely.integrations.originals import expand_command, open_store, writable_default
from tersely.store import DEFAULT_NAMESPACE

_READ_BY_LINE = ("log", "text")  # kinds whose later lines can be compressed without the first


def show(job: Job, data: bytes, shown: int, printed: str) -> None:
    """`printed` is all that has been written so far. It holds the first `shown` bytes of `data`."""
    text, first = decode(data), decode(data[:shown])
    try:
        if is_utf8(data) and not job.is_excluded:
            result = _compress(job, text, first, printed)
        elif job.as_json:
            result = left_alone(text, "text" if is_utf8(data) else "binary")
        else:
            raise TerselyError("It is not UTF-8.")
    except TerselyError as error:
        write(data[shown:])
        warn_left_alone(str(error))
        return
    if not job.is_excluded:
        saving = result.compression_summary
        stats.record_result("run", job.tool, saving.input_tokens, saving.output_tokens, result.ref)
    details: dict[str, Any] = {"kind": result.kind, "lossless": result.lossless, "ref": result.ref}
    if job.as_json:
        write_result(result.text, result, as_json=True, **details)
    else:
        rest = _with_line_end(result, printed, job.budget)
        write(rest.encode(errors="backslashreplace"))
        is_mid_line = (printed + rest)[-1:] not in ("", "\n")
        write_saving(result, details, is_mid_line=is_mid_line, quiet=job.quiet)


def _with_line_end(result: Compressed, printed: str, budget: int | None) -> str:
    """What is printed next must not run on from the command that expands a cut."""
    ended = result.text.removesuffix("\n") + "\n"
    return ended if result.ref and budget and count_tokens(printed + ended) <= budget else result.text


def _compress(job: Job, text: str, first: str, printed: str) -> Compressed:
    compress = _compressor(job)
    if not printed:
        return compress(text, budget=job.budget, kind=job.kind)

    def room_after(written: str) -> int | None:
        # Only a long series of questions can have taken more than half.
        return job.budget and max(job.budget - count_tokens(written), job.budget // 4, 1)

    def fits(rest: str) -> bool:
        return not job.budget or count_tokens(printed + rest) <= job.budget

    rest = text[len(first) :]
    if not first:
        result = compress(text, budget=room_after(printed), kind=job.kind)
        return _counted(result, text, rest, printed)
    whole = compress(text, kind=job.kind)
    if whole.text.startswith(first):
        result = replace(whole, text=whole.text[len(first) :])
        if fits(result.text):
            return _counted(result, text, rest, printed)
    elif whole.kind in _READ_BY_LINE and fits((result := compress(rest, kind=whole.kind)).text):
        return _counted(result, text, rest, printed)
    # Rows need their header, JSON its opening, and a cut's counts and line numbers the whole.
    start = _markers.from_the_start(printed)
    if job.budget:
        whole = compress(text, budget=room_after(printed + start), kind=job.kind)
    result = replace(whole, text=start + whole.text)
    if count_tokens(result.text) >= count_tokens(rest):
        result = replace(whole, text=rest, ref=None, lossless=True)
    return _counted(result, text, rest, printed)


def _compressor(job: Job) -> Callable[..., Compressed]:
    location, namespace = job.store or None, job.namespace or DEFAULT_NAMESPACE
    if job.budget and not location:  # originals never go elsewhere than a user has said
        location = writable_default(namespace, job.keep_days)
    return partial(
        shrink,
        query=job.query,
        ranker=settings.ranker_named(settings.load().ranker) if job.query and job.budget else None,
        files=files_read(job.command),
        store=open_store(location, namespace),
        recovery=lambda ref: _markers.full_text_by(expand_command(ref, location, namespace), ref),
    )


def _counted(result: Compressed, text: str, rest: str, printed: str) -> Compressed:
    method = "unchanged" if result.text == rest else "lossless" if result.lossless else "cut"
    before, after = count_tokens(text), count_tokens(printed + result.text)
    return replace(result, compression=(Step(method=method, input_tokens=before, output_tokens=after),))
