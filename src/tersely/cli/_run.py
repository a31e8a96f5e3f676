import signal
import subprocess
import sys
from itertools import chain

import click

import tersely
from tersely.cli._io import decode, json_option, write_result
from tersely.cli._options import budget_option, kind_option, query_option, store_options
from tersely.store import Store

# The statuses that shells give.
_CANNOT_RUN, _NOT_FOUND, _SIGNALLED = 126, 127, 128


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@query_option
@budget_option
@kind_option
@json_option
@store_options
def run(
    command: tuple[str, ...],
    query: str | None,
    budget: int | None,
    kind: str | None,
    as_json: bool,
    store: Store,
) -> None:
    """Run COMMAND, compress its output and keep its exit status.

    Its standard output and standard error are compressed together. No shell is involved.
    """
    from tersely.content import MAX_INPUT_BYTES

    tersely.compress("", query=query, budget=budget, kind=kind)  # a wrong option must not cost a run
    try:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        click.echo(f"Error: cannot run {command[0]!r}: {error.strerror}.", err=True)
        sys.exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN)
    # When the command is interrupted or timed out, what it printed so far is still shown.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    with process:
        assert process.stdout
        output = process.stdout.read(MAX_INPUT_BYTES + 1)
        try:
            result = tersely.compress(decode(output), query=query, budget=budget, kind=kind, store=store)
        except tersely.TerselyError as error:
            click.echo(f"warning: The output was left as it is. {error}", err=True)
            for chunk in chain([output], iter(process.stdout.read1, b"")):  # type: ignore[attr-defined]
                click.echo(chunk, nl=False)
        else:
            write_result(
                result.text,
                result,
                as_json=as_json,
                kind=result.kind,
                lossless=result.lossless,
                ref=result.ref,
            )
    sys.exit(process.returncode if process.returncode >= 0 else _SIGNALLED - process.returncode)
