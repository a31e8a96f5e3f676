"""The `tersely` command."""

from importlib import import_module
from typing import Any

import click

from tersely._errors import TerselyError

__all__ = ["main"]

# Each is the function of that name in the module `_<name>`.
_COMMANDS = [
    "compress",
    "run",
    "expand",
    "compact",
    "count",
    "replay",
    "prune",
    "proxy",
    "render",
    "validate",
    "mcp",
]


class _Commands(click.Group):
    """Loads a command when it is called, and shows our errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"tersely.cli._{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TerselyError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tersely")
def main() -> None:
    """Make what an LLM has to read smaller without taking away what it needs."""
