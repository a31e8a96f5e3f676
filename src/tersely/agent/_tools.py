"""Plain typed functions as tools. Pydantic, which both SDKs bring, reads their signatures."""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tersely._errors import ConfigError, InputError
from tersely._extras import needs_extra
from tersely._tokens import without_surrogates
from tersely.conversation import EXPAND_TOOL_DESCRIPTION, EXPAND_TOOL_NAME, expand_from, expand_tool_schema
from tersely.store import Store

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Tool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[[dict[str, Any]], Any]  # checks the arguments, then calls the function


def tool_from(function: Any) -> Tool:
    named = function.func if isinstance(function, functools.partial) else function
    name = getattr(function, "__name__", None) or getattr(named, "__name__", "")
    if not inspect.isroutine(named) or not _NAME.fullmatch(name):
        raise ConfigError(f"A tool must be a function named in ASCII letters, digits or _, not {function!r}.")
    with needs_extra("openai"):
        import pydantic
        from pydantic.json_schema import GenerateJsonSchema

    class WithoutTitles(GenerateJsonSchema):
        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

    try:
        adapter = pydantic.TypeAdapter[Any](_as_offered(function, named))
        schema = adapter.json_schema(schema_generator=WithoutTitles)
    except (pydantic.PydanticUserError, NameError, ValueError) as error:
        raise ConfigError(
            f"The parameters of the tool {name} cannot be described as JSON: {error}"
        ) from error
    if schema.get("type") != "object":
        raise ConfigError(f"The tool {name} must take its parameters by name.")
    return Tool(name, inspect.getdoc(named) or "", schema, adapter.validate_python)


def _as_offered(function: Callable[..., Any], named: Callable[..., Any]) -> Any:
    """`function` with the model's parameters only. What a partial has bound is not its to see or change."""
    bound = getattr(function, "keywords", {})
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in bound]

    def offered(**arguments: Any) -> Any:
        return function(**arguments | bound)

    offered.__module__ = named.__module__  # where annotations that are strings are looked up
    offered.__annotations__ = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
    offered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return offered


def expand_tool(stores: Sequence[Store]) -> Tool:
    run = functools.partial(expand_from, stores)
    return Tool(EXPAND_TOOL_NAME, EXPAND_TOOL_DESCRIPTION, expand_tool_schema(), run)


def as_text(value: object) -> str:
    """What the model reads of a tool's value, or of its exception."""
    with needs_extra("openai"):
        import pydantic_core

    if isinstance(value, pydantic_core.ValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in value.errors())
        value = f"Error: invalid values. {'; '.join(faults)}"
    elif isinstance(value, InputError):
        value = f"Error: {value}"
    elif isinstance(value, Exception):
        value = f"Error: {type(value).__name__}: {value}"
    elif not isinstance(value, str):
        try:
            value = pydantic_core.to_json(value, fallback=str).decode()
        except pydantic_core.PydanticSerializationError:
            value = repr(value)
    return without_surrogates(value)
