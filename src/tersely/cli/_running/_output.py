"""Holds a command's output until it ends, except for the first lines of one that goes on."""

import time

from tersely.cli._running._bytes import is_utf8, warn_left_alone, write
from tersely.cli._running._glance import has_little_to_gain
from tersely.cli._running._job import Job
from tersely.integrations import stats

_PATIENCE_SECONDS = 1.0  # a command that is still running this long after it printed "goes on"
_FIRST_TOKENS = 400
_FIRST_SHARE = 3  # the first lines get at most a third of a budget
_BYTES_IN_A_TOKEN = 4  # for the stats, where nothing was counted
_LARGE_BYTES = 2**20  # from here on it is worth loading the layer that knows the limit


class Output:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._held = bytearray()
        self._shown = 0  # bytes of it
        self._began = self._last = 0.0
        self._may_show = not job.as_json
        self._tokens_left = min(_FIRST_TOKENS, job.budget // _FIRST_SHARE) if job.budget else _FIRST_TOKENS
        self._is_passing = False

    def add(self, chunk: bytes) -> None:
        if self._is_passing:
            write(chunk)
            return
        now = time.monotonic()
        if chunk:
            self._began, self._last = self._began or now, now
            self._held += chunk
        if len(self._held) > _LARGE_BYTES:
            self._pass_if_too_large()
        if self._may_show and self._began and now - self._began > _PATIENCE_SECONDS:
            self._show_first_lines(is_waiting=now - self._last > _PATIENCE_SECONDS)

    def finish(self) -> None:
        data, job = bytes(self._held), self._job
        if self._is_passing:
            return
        stays = len(data) == self._shown or has_little_to_gain(data, job.budget) or not is_utf8(data)
        if job.quiet and not job.as_json and stays:
            write(data[self._shown :])
            tokens = len(data) // _BYTES_IN_A_TOKEN
            stats.record_result("run", job.tool, tokens, tokens)
            return
        from tersely.cli._running._compressing import show

        show(job, data, self._shown)

    def _show_first_lines(self, *, is_waiting: bool) -> None:
        while self._may_show and self._shown < len(self._held):
            line = b"".join(self._held[self._shown : self._shown + 16 * _FIRST_TOKENS].partition(b"\n")[:2])
            # An unfinished line is a question, if the command waits. A progress frame will be overwritten.
            if not line.endswith(b"\n") and (not is_waiting or b"\r" in line or not is_utf8(line)):
                return
            from tersely._tokens import count_tokens

            self._tokens_left -= count_tokens(line.decode(errors="replace"))
            self._may_show = self._tokens_left >= 0
            if self._may_show:
                write(line)
                self._shown += len(line)

    def _pass_if_too_large(self) -> None:
        from tersely._errors import InputError
        from tersely.content import refuse_oversize

        try:
            refuse_oversize(len(self._held))
        except InputError as error:
            warn_left_alone(str(error))
            write(self._held[self._shown :])
            self._held.clear()
            self._is_passing = True
