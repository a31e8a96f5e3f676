"""Holds a command's output until it ends, and shows signs of life from one that goes on."""

import time

from tersely.cli._running._bytes import is_utf8, warn_left_alone, write
from tersely.cli._running._child import output_is_saved_apart
from tersely.cli._running._glance import has_little_to_gain
from tersely.cli._running._job import Job
from tersely.integrations import stats

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tersely.cli._running._progress import Progress

_PATIENCE_SECONDS = 1.0  # a command that is still running this long after it printed "goes on"
_BYTES_IN_A_TOKEN = 4  # for the stats, where nothing was counted
_LARGE_BYTES = 2**20  # from here on it is worth loading the layer that knows the limit


class Output:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._held = bytearray()
        self._began = self._last = 0.0
        self._progress: Progress | None = None
        self._printed = ""  # to standard output, so far
        self._has_remarks = False  # among that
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
        goes_on = self._began and now - self._began > _PATIENCE_SECONDS
        if goes_on and not self._job.as_json and not self._is_passing:
            if self._progress is None:
                from tersely.cli._running._progress import Progress

                self._progress = Progress(self._job.budget, self._write, self._remark)
            self._progress.update(self._held, now, now - self._last)

    def finish(self) -> None:
        if self._is_passing:
            return
        data, job, shown = bytes(self._held), self._job, self._resume()
        budget = job.budget and max(1, job.budget - len(self._printed.encode()) + shown)
        stays = len(data) == shown or has_little_to_gain(data, budget) or not is_utf8(data)
        if job.quiet and not job.as_json and stays:
            write(data[shown:])
            tokens = len(data) // _BYTES_IN_A_TOKEN
            stats.record_result("run", job.tool, tokens, tokens)
            return
        from tersely.cli._running._compressing import show

        show(job, data, shown, self._printed)

    def _write(self, text: str) -> None:
        write(text.encode())
        self._printed += text

    def _remark(self, text: str) -> None:
        if output_is_saved_apart():  # the file gets the output alone
            write(text.encode(), 2)
        else:
            self._write(text)
            self._has_remarks = True

    def _resume(self) -> int:
        """Return how many bytes of the output need not be shown again."""
        if self._progress is None:
            return 0
        if not (self._progress.is_broken and self._has_remarks):
            return self._progress.start
        from tersely._markers import from_the_start

        self._write(from_the_start(self._printed))
        return 0

    def _pass_if_too_large(self) -> None:
        from tersely._errors import InputError
        from tersely.content import refuse_oversize

        try:
            refuse_oversize(len(self._held))
        except InputError as error:
            shown = self._resume()
            warn_left_alone(str(error))
            write(self._held[shown:])
            self._held.clear()
            self._is_passing = True
