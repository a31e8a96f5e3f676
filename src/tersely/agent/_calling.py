"""Call the caller's functions, sync or async, from a loop that may be either."""

import asyncio
import contextvars
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tersely.conversation import Task


def task_for(function: Callable[..., Any], *arguments: Any) -> Task:
    def call() -> Any:
        try:
            return function(*arguments)
        except StopIteration as error:  # a future cannot carry it, and would never finish
            raise RuntimeError("The function raised StopIteration.") from error

    def run() -> Any:
        value = call()
        if not inspect.isawaitable(value):
            return value
        with ThreadPoolExecutor(1) as thread:  # this one may be running a loop, as in a notebook
            return thread.submit(contextvars.copy_context().run, asyncio.run, _awaited(value)).result()

    async def arun() -> Any:
        value = await asyncio.to_thread(call)
        return await value if inspect.isawaitable(value) else value

    return Task(run, arun)


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value
