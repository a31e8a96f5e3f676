"""Compresses what a command printed, after any first lines that have been shown."""

import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from tersely import _markers
from tersely._errors import TerselyError
from tersely._report import Step
from tersely._tokens import count_tokens
from tersely.cli._io import decode, left_alone, write_result, write_saving
from tersely.cli._options import open_store
from tersely.cli._running._bytes import is_utf8, warn_left_alone, write
from tersely.cli._running._job import Job
from tersely.content import Compressed, files_read, shrink
from tersely.integrations import stats
from tersely.store import DEFAULT_NAMESPACE, SQLiteStore, Store

_FROM_THE_START = _markers.FROM_THE_START + "\n"
_READ_BY_LINE = ("log", "text")  # kinds whose later lines can be compressed without the first


def _recovery(options: str, ref: str) -> str:
    program = "tersely" if shutil.which("tersely") else shlex.join([sys.executable, "-m", "tersely"])
    return _markers.full_text_by(f"{program} expand {ref}{options}", ref)


def show(job: Job, data: bytes, shown: int) -> None:
    text, first = decode(data), decode(data[:shown])
    try:
        if is_utf8(data) and not job.is_excluded:
            result = _compress(job, text, first)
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
        rest = _with_line_end(result, first, job.budget)
        write(rest.encode(errors="backslashreplace"))
        is_mid_line = (first + rest)[-1:] not in ("", "\n")
        write_saving(result, details, is_mid_line=is_mid_line, quiet=job.quiet)


def _with_line_end(result: Compressed, first: str, budget: int | None) -> str:
    """What is printed next must not run on from the command that expands a cut."""
    ended = result.text.removesuffix("\n") + "\n"
    return ended if result.ref and budget and count_tokens(first + ended) <= budget else result.text


def _compress(job: Job, text: str, first: str) -> Compressed:
    store = open_store(job.store or None, job.namespace or DEFAULT_NAMESPACE)
    compress: Callable[..., Compressed] = partial(
        shrink,
        query=job.query,
        files=files_read(job.command),
        store=store,
        recovery=partial(_recovery, _store_options(job, store)),
    )
    whole = compress(text, budget=job.budget, kind=job.kind)
    if whole.text.startswith(first):
        return replace(whole, text=whole.text[len(first) :])
    rest = text[len(first) :]
    result = compress(rest, kind=whole.kind) if whole.kind in _READ_BY_LINE else None
    if not result or (job.budget and count_tokens(first + result.text) > job.budget):
        # Rows need their header, JSON its opening, and a cut's counts and line numbers the whole.
        start = _FROM_THE_START if first.endswith("\n") else "\n" + _FROM_THE_START
        if job.budget:
            whole = compress(text, budget=job.budget - count_tokens(first + start), kind=job.kind)
        result = replace(whole, text=start + whole.text)
        if count_tokens(result.text) >= count_tokens(rest):
            result = Compressed(text=rest, kind=whole.kind)
    method = "unchanged" if result.text == rest else "lossless" if result.lossless else "cut"
    return _counted(result, method, text, first)


def _counted(result: Compressed, method: str, text: str, first: str) -> Compressed:
    before, after = count_tokens(text), count_tokens(first + result.text)
    return replace(result, compression=(Step(method=method, input_tokens=before, output_tokens=after),))


def _store_options(job: Job, store: Store) -> str:
    """What `tersely expand` needs to find this store from any folder."""
    options = ""
    if isinstance(store, SQLiteStore):
        if job.store and store.path != SQLiteStore().path:
            options = f" --store {shlex.quote(str(store.path))}"
    elif job.store:
        url = urlsplit(job.store)
        is_secret = "@" in url.netloc or "password" in url.query  # the model must not be shown a password
        options = " --store " + ('"$TERSELY_STORE"' if is_secret else shlex.quote(job.store))
    if store.namespace != DEFAULT_NAMESPACE:
        options += f" --namespace {shlex.quote(store.namespace)}"
    return options
