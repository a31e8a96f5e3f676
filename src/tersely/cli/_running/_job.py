"""What `run` was asked to do."""

import os
from collections.abc import Mapping, Sequence

_TAKING_TEXT = {"--query": "query", "-q": "query", "--store": "store", "--namespace": "namespace"}


class Job:
    query: str | None = None
    budget: int | None = None
    kind: str | None = None
    store: str | None = None
    namespace: str | None = None
    keep_days = 0  # from the settings
    as_json = False
    quiet = False
    is_excluded = False

    def __init__(self, command: Sequence[str]) -> None:
        self.command = command

    @property
    def tool(self) -> str:
        """Its name in the settings and the stats."""
        return os.path.basename(self.command[0])


def quiet_job(arguments: list[str], variables: Mapping[str, str]) -> Job | None:
    """Read the usual forms of `run --quiet`. Any other, and any mistake, is for click to read."""
    job, words = Job(()), list(arguments)
    job.store, job.namespace = variables.get("TERSELY_STORE"), variables.get("TERSELY_NAMESPACE")
    while words and words[0].startswith("-") and (word := words.pop(0)) != "--":
        if word == "--quiet":
            job.quiet = True
            continue
        name, has_value, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if not has_value and words:
            value = words.pop(0)
        if name in ("--budget", "-b") and value.isdecimal() and len(value) < 10 and int(value):
            job.budget = int(value)
        elif name in _TAKING_TEXT and value and value.isprintable():
            setattr(job, _TAKING_TEXT[name], value)
        else:
            return None
    job.command = words
    return job if job.quiet and words else None
