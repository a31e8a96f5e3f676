"""Logic that is written once and run with or without an event loop.

It is a generator that yields a list of tasks whenever it must wait, and is sent their values.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")
_DEFAULT_LIMIT = 16


class Task(NamedTuple):
    """The same job, as a blocking call and as an awaitable one."""

    run: Callable[[], Any]
    arun: Callable[[], Awaitable[Any]]


Work = Generator[Sequence[Task], list[Any], Value]


def catching(task: Task) -> Task:
    """The same task, with an exception as its value instead of its end."""

    def run() -> Any:
        try:
            return task.run()
        except Exception as error:
            return error

    async def arun() -> Any:
        try:
            return await task.arun()
        except Exception as error:
            return error

    return Task(run, arun)


def task_of(work: Work[Any], limit: int) -> Task:
    """Work inside other work, with a limit of its own."""
    return Task(partial(run_work, work, limit), partial(arun_work, work, limit))


def run_work(work: Work[Value], limit: int = _DEFAULT_LIMIT) -> Value:
    """Run each list of tasks on at most `limit` threads."""
    tasks, value = _advance(work, None)
    while tasks is not None:
        if len(tasks) <= 1:
            values = [task.run() for task in tasks]
        else:
            with ThreadPoolExecutor(limit) as pool:
                futures = [pool.submit(contextvars.copy_context().run, task.run) for task in tasks]
                try:
                    values = [future.result() for future in futures]
                finally:
                    pool.shutdown(cancel_futures=True)
        tasks, value = _advance(work, values)
    return value  # type: ignore[no-any-return]


async def arun_work(work: Work[Value], limit: int = _DEFAULT_LIMIT) -> Value:
    """Await at most `limit` tasks at a time. The logic between them runs off the event loop."""
    gate = asyncio.Semaphore(limit)

    async def when_free(task: Task) -> Any:
        async with gate:
            return await task.arun()

    tasks, value = await asyncio.to_thread(_advance, work, None)
    while tasks is not None:
        running = [asyncio.ensure_future(when_free(task)) for task in tasks]
        try:
            values = await asyncio.gather(*running)
        finally:
            for future in running:
                future.cancel()
        tasks, value = await asyncio.to_thread(_advance, work, values)
    return value  # type: ignore[no-any-return]


def _advance(work: Work[Any], values: Any) -> tuple[Sequence[Task] | None, Any]:
    try:
        return work.send(values), None
    except StopIteration as end:
        return None, end.value
