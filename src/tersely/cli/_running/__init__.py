"""`tersely run`. Click and the tokenizer load slowly, so only `_compressing` and `_progress` use them."""

import errno
import os
import sys

from tersely._errors import ConfigError
from tersely.cli._running._child import Child
from tersely.cli._running._job import Job, quiet_job
from tersely.cli._running._output import Output
from tersely.cli._running._pipeline import feeds_a_program
from tersely.cli._running._process import Process, become
from tersely.integrations import settings

__all__ = ["Job", "Process", "become", "run_if_quiet", "run_job"]

# The statuses that shells give.
_CANNOT_RUN, _NOT_FOUND = 126, 127


def run_if_quiet(arguments: list[str]) -> None:
    """Returns only if the arguments are left to click."""
    if job := quiet_job(arguments, os.environ):
        os._exit(run_job(job))  # all is written, and Python's own ending is slow


def run_job(job: Job) -> int:
    """Return the exit status."""
    try:
        _follow_settings(job)
        if job.is_excluded and not job.as_json:
            become(job.command)
        if not job.as_json and feeds_a_program():
            if not job.quiet and os.isatty(2):
                sys.stderr.write("The output goes to another program, so it is not compressed.\n")
            become(job.command)
        child = Child(job.command)
    except ConfigError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.errno == errno.ENOEXEC:  # a script without #!, which only a shell runs
            job.command = ["/bin/sh", "-c", '"$0" "$@"', *job.command]
            return run_job(job)
        sys.stderr.write(f"Error: cannot run {job.command[0]!r}: {error.strerror}.\n")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
    output = Output(job)
    try:
        for chunk in child.read():
            output.add(chunk)
        output.finish()
    except BrokenPipeError:
        child.hang_up()
    except OSError as error:
        child.hang_up()
        sys.stderr.write(f"Error: cannot write the output: {error.strerror}.\n")
        return child.wait() or 1
    return child.finish()


def _follow_settings(job: Job) -> None:
    job.is_excluded = settings.is_off()
    if not job.is_excluded:
        found = settings.load(result_budget=job.budget)
        job.budget, job.is_excluded = found.budget_for(job.tool), job.tool in found.exclude_tools
        job.keep_days = found.keep_days
