import sys

import click

import tersely
from tersely.cli._io import json_option
from tersely.cli._options import budget_option, kind_option, query_option, store_options
from tersely.cli._running import Job, run_job
from tersely.store import Store


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@query_option
@budget_option
@kind_option
@json_option
@click.option("--quiet", is_flag=True, help="Do not print the saving. Starts faster, too.")
@store_options
def run(
    command: tuple[str, ...],
    query: str | None,
    budget: int | None,
    kind: str | None,
    as_json: bool,
    quiet: bool,
    store: Store,
) -> None:
    """Run COMMAND, compress its output and keep its exit status.

    Its standard output and standard error are compressed together. No shell is involved.
    """
    tersely.compress("", query=query, budget=budget, kind=kind)  # a wrong option must not cost a run
    given = click.get_current_context().params
    job = Job(command)
    job.query, job.budget, job.kind, job.as_json, job.quiet = query, budget, kind, as_json, quiet
    job.store, job.namespace = given["store"], store.namespace
    sys.exit(run_job(job))
