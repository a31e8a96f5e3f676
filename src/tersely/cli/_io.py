"""What the commands share for reading input and writing results."""

import json
import os
import sys
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from tersely._errors import InputError
from tersely._report import Report, Step

if TYPE_CHECKING:
    from tersely.content import Compressed

file_argument = click.argument("file", type=click.File("rb"), default="-")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result and its saving as JSON.")


def decode(data: bytes) -> str:
    # Bytes that are not UTF-8 pass through, and write_text() gives the same bytes back.
    return data.decode("utf-8", "surrogateescape")


def read_text(file: BinaryIO) -> str:
    from tersely.content import MAX_INPUT_BYTES, is_binary, refuse_oversize

    data = file.read(MAX_INPUT_BYTES + 1)
    refuse_oversize(len(data))
    text = decode(data)
    if is_binary(text):
        raise InputError("The input is binary, not UTF-8 text. If it is UTF-16, convert it first.")
    return text


def left_alone(text: str, kind: str) -> "Compressed":
    from tersely._tokens import count_tokens
    from tersely.content import Compressed

    size = count_tokens(text)
    step = Step(method="unchanged", input_tokens=size, output_tokens=size)
    return Compressed(text=text, kind=kind, compression=(step,))


def write_text(text: str) -> None:
    """Write exactly `text`, and end the line only for a person at a terminal."""
    try:
        data = text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"The text cannot be written as UTF-8: {error}.") from None
    click.echo(data, nl=sys.stdout.isatty() and not text.endswith("\n"))


def write_result(text: str, report: Report, *, as_json: bool = False, **details: Any) -> None:
    """The text goes to standard output; warnings and the saving go to standard error."""
    summary = report.compression_summary
    if as_json:
        saving = {
            "input_tokens": summary.input_tokens,
            "output_tokens": summary.output_tokens,
            "tokens_saved": summary.tokens_saved,
            "reduction_ratio": summary.reduction_ratio,
        }
        warnings = [vars(warning) for warning in report.warnings]
        click.echo(json.dumps({"text": text, **details, **saving, "warnings": warnings}))
        return
    write_text(text)
    write_saving(report, details, is_mid_line=bool(text) and text[-1] != "\n" and not sys.stdout.isatty())


def write_saving(report: Report, details: dict[str, Any], *, is_mid_line: bool, quiet: bool = False) -> None:
    if quiet and not report.warnings:
        return
    if is_mid_line and os.path.sameopenfile(1, 2):
        click.echo(err=True)  # after 2>&1, the saving must not run on from the text's last line
    for warning in report.warnings:
        click.echo(f"warning: {warning.message}", err=True)
    if quiet:
        return
    summary = report.compression_summary
    notes = [f"{min(summary.reduction_ratio, 0.99):.0%} saved", *(step.method for step in report.compression)]
    notes += [f"{name} {value}" for name, value in details.items() if isinstance(value, str)]
    click.echo(f"{summary.input_tokens:,} -> {summary.output_tokens:,} tokens ({', '.join(notes)})", err=True)
