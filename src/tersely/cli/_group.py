from importlib import import_module
from typing import Any

import click

from tersely._errors import TerselyError


class _Commands(click.Group):
    """Loads a command when it is called, and shows our errors without a traceback."""

    def __init__(self, names: list[str], **settings: Any) -> None:
        super().__init__(**settings)
        self._names = names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self._names

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._names:
            return None
        command: click.Command = getattr(import_module(f"tersely.cli._{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TerselyError as error:
            raise click.ClickException(str(error)) from error


def group_of(names: list[str]) -> click.Group:
    group = _Commands(
        names,
        name="tersely",
        help="Make what an LLM has to read smaller without taking away what it needs.",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    return click.version_option(package_name="tersely")(group)
