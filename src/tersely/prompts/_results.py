"""What rendering and validation return. `to_dict()` uses PromptOpsKit's field names."""

from dataclasses import dataclass
from typing import Any

from tersely._report import Report, Step
from tersely.prompts._problems import Problem


def _without_none(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class PromptStep(Step):
    """`method` is "heuristic", "table", "toon", "code" or "thetokencompany"."""

    model: str
    scope: str  # "placeholder" or "prompt_template"
    variable: str | None = None

    @property
    def provider(self) -> str:
        return "heuristic" if self.method in ("table", "toon") else self.method

    @property
    def output_format(self) -> str | None:
        return self.method if self.method in ("table", "toon", "code") else None

    @property
    def compression_ratio(self) -> float:
        return self.input_tokens / self.output_tokens if self.output_tokens else 0.0

    def to_dict(self) -> dict[str, Any]:
        return _without_none(
            provider=self.provider,
            model=self.model,
            inputTokens=self.input_tokens,
            outputTokens=self.output_tokens,
            tokensSaved=self.tokens_saved,
            compressionRatio=self.compression_ratio,
            scope=self.scope,
            variable=self.variable,
            outputFormat=self.output_format,
        )


@dataclass(frozen=True, kw_only=True)
class _PromptReport(Report):
    compression: tuple[PromptStep, ...] = ()

    def _report_dict(self) -> dict[str, Any]:
        warnings = {"warnings": [str(warning) for warning in self.warnings]}
        if not self.compression:
            return warnings
        summary = self.compression_summary
        return {
            "compression": [step.to_dict() for step in self.compression],
            "compressionSummary": {
                "steps": summary.steps,
                "inputTokens": summary.input_tokens,
                "outputTokens": summary.output_tokens,
                "tokensSaved": summary.tokens_saved,
                "reductionRatio": summary.reduction_ratio,
            },
            **warnings,
        }


@dataclass(frozen=True, kw_only=True)
class ProviderRequest(_PromptReport):
    """A request that is ready to send. tersely never sends it."""

    provider: str
    model: str | None
    body: dict[str, Any]  # keyword arguments for the provider's SDK
    http_body: dict[str, Any]  # the same request as JSON for the provider's HTTP API

    def to_dict(self) -> dict[str, Any]:
        """`body` is the HTTP body here, as the JSON is for programs that are not Python."""
        return {"provider": self.provider, "model": self.model, "body": self.http_body} | self._report_dict()


@dataclass(frozen=True, kw_only=True)
class RenderResult(_PromptReport):
    """Either `request` is set, or a validator refused a variable and `return_message` is."""

    resolved: dict[str, Any]  # the front matter after defaults and overrides
    request: ProviderRequest | None = None
    return_message: str | None = None
    system_instructions: str = ""
    prompt_template: str = ""

    def to_dict(self) -> dict[str, Any]:
        request = self.request.to_dict() if self.request else None
        fields = _without_none(resolved=self.resolved, request=request, returnMessage=self.return_message)
        return fields | self._report_dict()


@dataclass(frozen=True, kw_only=True)
class Validation:
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    @property
    def valid(self) -> bool:
        return not self.errors

    def to_dict(self) -> dict[str, Any]:
        def listed(problems: tuple[Problem, ...]) -> list[dict[str, Any]]:
            return [
                _without_none(
                    code=p.code, message=p.message, filePath=p.file_path, line=p.line, suggestion=p.suggestion
                )
                for p in problems
            ]

        return {"valid": self.valid, "errors": listed(self.errors), "warnings": listed(self.warnings)}
