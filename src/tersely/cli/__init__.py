"""The `tersely` command. `main` is its click group, which loads on first use."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import click

    main: click.Group

__all__ = ["main", "start"]

# Each is the function of that name in the module `_<name>`.
_COMMANDS = [
    "launch",
    "compress",
    "run",
    "expand",
    "compact",
    "count",
    "replay",
    "stats",
    "prune",
    "proxy",
    "render",
    "validate",
    "mcp",
]


def start() -> None:
    """The entry point. An agent may put `run --quiet` before every command, so that does not load click."""
    if sys.argv[1:2] == ["run"]:
        from tersely.cli._running import run_if_quiet

        run_if_quiet(sys.argv[2:])
    _main()(prog_name="tersely")


def _main() -> "click.Group":
    from tersely.cli._group import group_of

    return group_of(_COMMANDS)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name != "main":
            raise AttributeError(f"module 'tersely.cli' has no attribute {name!r}")
        return globals().setdefault(name, _main())
