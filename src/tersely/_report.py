"""How every result reports its saving and its warnings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """A warning: `code` is for programs, `message` names the cause."""

    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


@dataclass(frozen=True, kw_only=True)
class _Saving:
    input_tokens: int
    output_tokens: int

    @property
    def tokens_saved(self) -> int:
        """Signed: negative where the output is larger."""
        return self.input_tokens - self.output_tokens

    @property
    def reduction_ratio(self) -> float:
        return self.tokens_saved / self.input_tokens if self.input_tokens else 0.0


@dataclass(frozen=True, kw_only=True)
class Step(_Saving):
    """One thing that was done to one text. Counts include markers."""

    method: str
    tool: str = ""  # whose result the text is, where a stage knows that


@dataclass(frozen=True, kw_only=True)
class Summary(_Saving):
    """The sums over all steps."""

    steps: int


@dataclass(frozen=True, kw_only=True)
class Report:
    """The base of every result."""

    compression: tuple[Step, ...] = ()
    warnings: tuple[Notice, ...] = ()

    @property
    def compression_summary(self) -> Summary:
        return Summary(
            steps=len(self.compression),
            input_tokens=sum(step.input_tokens for step in self.compression),
            output_tokens=sum(step.output_tokens for step in self.compression),
        )
