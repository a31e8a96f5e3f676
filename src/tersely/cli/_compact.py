from typing import BinaryIO

import click

from tersely.cli._io import file_argument, json_option, read_text, write_result


@click.command()
@file_argument
@click.option(
    "--language",
    "-l",
    help="python, javascript, typescript, go, rust, java, c, cpp, css, shell, sql or yaml; "
    "with the languages extra also csharp, kotlin, php, ruby or swift. "
    "By default, from the file's name, a fence or the code.",
)
@click.option("--remove-comments/--no-remove-comments", default=True, help="Remove comments.")
@click.option(
    "--trim-indentation/--no-trim-indentation",
    default=True,
    help="Remove common indentation and trailing whitespace.",
)
@click.option("--collapse-blank-lines/--no-collapse-blank-lines", default=True, help="Remove blank lines.")
@json_option
def compact(file: BinaryIO, language: str | None, as_json: bool, **switches: bool) -> None:
    """Remove comments and spare whitespace from source code.

    Reads FILE, or standard input. The code goes to standard output and the saving to standard error.
    """
    from tersely.content import compact_code, language_of_file

    language = language or language_of_file(str(getattr(file, "name", "")))
    result = compact_code(read_text(file), language=language, **switches)
    write_result(result.text, result, as_json=as_json, language=result.language)
