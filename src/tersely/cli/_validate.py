import json
from pathlib import Path

import click

from tersely.cli._prompt_folder import folder_option, locate


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@folder_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print the errors and warnings as JSON.")
def validate(paths: tuple[Path, ...], folder: Path | None, strict: bool, as_json: bool) -> None:
    """Check prompt files, and exit with 1 if any has an error.

    PATHS are files, folders or names in the prompt folder. With none, the whole folder is checked.
    """
    from tersely.prompts import PromptKit, Validation

    places = [locate(path, folder) for path in paths] or [(folder or Path("prompts"), ".")]
    results = [PromptKit(root).validate(name) for root, name in places]
    result = Validation(
        errors=tuple(dict.fromkeys(error for each in results for error in each.errors)),
        warnings=tuple(dict.fromkeys(warning for each in results for warning in each.warnings)),
    )
    if as_json:
        click.echo(json.dumps(result.to_dict(), indent=2))
    else:
        counts = []
        for severity, problems in (("error", result.errors), ("warning", result.warnings)):
            for problem in problems:
                click.echo(f"{severity} {problem}")
            counts.append(f"{len(problems)} {severity}{'' if len(problems) == 1 else 's'}")
        click.echo(", ".join(counts))
    if result.errors or (strict and result.warnings):
        raise SystemExit(1)
