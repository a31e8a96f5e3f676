"""Which prompt folder a command's argument belongs to."""

import os
from pathlib import Path

import click

folder_option = click.option(
    "--dir",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The prompt folder. Default: the one that the path lies in, or ./prompts.",
)


def locate(given: Path, folder: Path | None) -> tuple[Path, str]:
    """Return the prompt folder, and the name within it of a path on disk or of a bare name."""
    on_disk = os.path.exists(given) or os.path.isfile(f"{given}.md")
    path = Path(os.path.abspath(given))
    if folder and on_disk and path.is_relative_to(os.path.abspath(folder)):
        return folder, os.path.relpath(path, folder)
    if folder or (not on_disk and not given.is_absolute() and given.parts[0] != "prompts"):
        return folder or Path("prompts"), str(given)
    root = _root_of(path if os.path.isdir(path) else path.parent)
    shown = root if given.is_absolute() else Path(os.path.relpath(root))
    return shown, os.path.relpath(path, root)


def _root_of(start: Path) -> Path:
    """The nearest folder called prompts, else the outermost with a defaults.md, else `start` itself."""
    here = Path.cwd()
    folders = [start, *start.parents]
    named = [folder for folder in folders if folder.name == "prompts"]
    with_defaults = [
        folder for folder in folders if folder not in here.parents and os.path.isfile(folder / "defaults.md")
    ]
    return next(iter(named[:1] + with_defaults[-1:]), start)
