import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tersely.cli._prompt_folder import folder_option, locate
from tersely.integrations import settings

if TYPE_CHECKING:
    from tersely.prompts import RenderResult


@click.command()
@click.argument("prompt", type=click.Path(path_type=Path))
@folder_option
@click.option(
    "--provider",
    help="openai, openai-responses, anthropic, gemini or openrouter. Default: the prompt's, or openai.",
)
@click.option("--var", "pairs", multiple=True, metavar="NAME=TEXT", help="A variable. Repeatable.")
@click.option(
    "--var-file",
    "files",
    multiple=True,
    metavar="NAME=FILE",
    help="A variable read from a file, or from - for standard input. Repeatable.",
)
@click.option("--vars", "mapping", metavar="FILE", help="A JSON or YAML file of variables, or -.")
@click.option("--env", "--environment", "environment", help="The environment whose overrides apply.")
@click.option("--tier", help="The tier whose overrides apply.")
@click.option("--strict", is_flag=True, help="Fail if a variable has no value.")
@click.option("--the-token-company-url", metavar="URL", help="Another address for TheTokenCompany's API.")
@click.option("--json", "as_json", is_flag=True, help="Print the request and the report as JSON.")
def render(
    prompt: Path,
    folder: Path | None,
    pairs: tuple[str, ...],
    files: tuple[str, ...],
    mapping: str | None,
    the_token_company_url: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Render a prompt file and show each step's saving.

    PROMPT is a file, or a name such as support/reply in the prompt folder. With no variables given, they
    come from the first case in the .test.yaml file beside it.
    """
    from tersely.prompts import PromptKit, read_variables, sidecar_variables

    folder, name = locate(prompt, folder)
    variables = read_variables(_read(mapping), mapping) if mapping else {}
    variables |= {key: _read(file) for key, file in (_split(pair, "--var-file") for pair in files)}
    variables |= dict(_split(pair, "--var") for pair in pairs)
    sidecar = folder / f"{name.removesuffix('.md')}.test.yaml"
    if not (mapping or variables) and sidecar.is_file():
        variables = sidecar_variables(_read(str(sidecar)), str(sidecar))

    kit = PromptKit(folder)
    options["ranker"] = settings.ranker_named(settings.load().ranker)
    result = kit.render_prompt(
        name, variables=variables, the_token_company={"base_url": the_token_company_url}, **options
    )
    if as_json:
        click.echo(json.dumps(result.to_dict(), indent=2))
    else:
        _show(result)
    if result.return_message is not None:
        raise SystemExit(1)


def _split(pair: str, option: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not name or not equals:
        raise click.BadParameter(f"{pair!r} does not start with NAME=.", param_hint=option)
    return name, value


def _read(name: str) -> str:
    try:
        with click.open_file(name, encoding="utf-8-sig") as file:
            return str(file.read())
    except OSError as error:
        raise click.FileError(name, error.strerror) from None
    except UnicodeDecodeError:
        raise click.FileError(name, "it is not UTF-8 text") from None


def _show(result: "RenderResult") -> None:
    sections = {"System instructions": result.system_instructions, "Prompt template": result.prompt_template}
    shown = "\n\n".join(f"# {heading}\n\n{text}" for heading, text in sections.items() if text)
    click.echo((result.return_message or shown).encode(errors="replace"))
    rows = [(f"{step.method} ({step.variable or 'template'})", step) for step in result.compression]
    total = [("total", result.compression_summary)] if len(rows) > 1 else []
    width = max((len(label) for label, _ in rows), default=0)
    for label, saving in [*rows, *total]:
        counts = f"{saving.input_tokens:,} -> {saving.output_tokens:,} tokens"
        click.echo(
            f"{label:{width}}  {counts}, {saving.tokens_saved:,} saved ({saving.reduction_ratio:.0%})",
            err=True,
        )
    for warning in result.warnings:
        click.echo(f"warning {warning}", err=True)
