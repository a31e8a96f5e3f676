"""Call the caller's functions, sync or async, from a loop that may be either."""

import asyncio
import contextvars
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tersely.conversation import Task


def task_for(function: Callable[..., Any], *arguments: Any) -> Task:
    def run() -> Any:
        value = function(*arguments)
        if not inspect.isawaitable(value):
            return value
        with ThreadPoolExecutor(1) as thread:  # this one may be running a loop, as in a notebook
            return thread.submit(contextvars.copy_context().run, asyncio.run, _awaited(value)).result()

    async def arun() -> Any:
        value = await asyncio.to_thread(function, *arguments)
        return await value if inspect.isawaitable(value) else value

    return Task(run, arun)


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value
