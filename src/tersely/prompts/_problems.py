"""What is wrong with a prompt, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from tersely._errors import PromptError
from tersely._report import Notice

# The code for a setting or a text that is understood but has no effect. PromptOpsKit has none.
NOT_USED = "not-used"


@dataclass(frozen=True)
class Problem(Notice):
    """A notice about a prompt file. `message` reads on its own: it holds the place and the suggestion."""

    file_path: str
    line: int | None = None
    suggestion: str | None = None


@dataclass(frozen=True)
class Place:
    file: str
    line: int | None = None

    def problem(self, code: str, cause: str, suggestion: str | None = None) -> Problem:
        where = self.file if self.line is None else f"{self.file}:{self.line}"
        message = f"{where}: {cause} {suggestion or ''}".rstrip()
        return Problem(code, message, self.file, self.line, suggestion)


@dataclass
class Findings:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


class RefusedError(PromptError):
    """A PromptError that keeps its problems, so that validation can list them instead."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Skipped(Exception):
    """A text is left as it is. The message says why."""


def did_you_mean(word: str, choices: Iterable[str], *, cutoff: float = 0.7) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return f'Did you mean "{by_lower_case[close[0]]}"?' if close else None
