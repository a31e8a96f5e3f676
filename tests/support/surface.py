"""Describes the public names, arguments and flags, so that two releases can be compared."""

import dataclasses
import inspect
from importlib import import_module

import click

from tersely.cli import main


def resolve(dotted):
    """The object that a name such as `tersely.models:Usage.total_tokens` stands for."""
    module, _, path = dotted.partition(":")
    found = import_module(module)
    for name in path.split("."):
        found = getattr(found, name)
    return found


def parameters(function):
    return [
        {"name": name, "kind": parameter.kind.name, "required": parameter.default is parameter.empty}
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self"
    ]


def members(owner):
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    return {name for name in (*dir(owner), *(field.name for field in fields)) if not name.startswith("_")}


def flags(name):
    """A command's options, their variables, and its arguments by position."""
    command = main.get_command(click.Context(main), name)
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    options = [p for p in command.params if isinstance(p, click.Option)]
    words = [word for p in options for word in (*p.opts, *p.secondary_opts, p.envvar) if word]
    return {
        "takes": sorted([*words, *(f"argument {at}" for at in range(len(arguments)))]),
        "needs": sorted(p.opts[0] for p in options if p.required),
    }
