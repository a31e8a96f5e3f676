"""One OpenTelemetry span for each request, by the GenAI conventions. It never holds text."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tersely._report import Report

Attributes = dict[str, str | int | list[str]]

_PROVIDERS = {
    "anthropic": "anthropic",
    "bedrock": "aws.bedrock",
    "gemini": "gcp.gen_ai",
    "gemini-interactions": "gcp.gen_ai",
    "ollama": "ollama",
    "openai": "openai",
    "openai-responses": "openai",
}


@contextmanager
def span(wire: str, headers: Mapping[bytes, bytes] | None = None) -> Iterator[Attributes]:
    """Yield the attributes, to be added to. With a client's `headers`, it spans the provider's reply."""
    operation = "generate_content" if wire.startswith("gemini") else "chat"
    attributes: Attributes = {"gen_ai.operation.name": operation}
    # Whoever set up an SDK has imported this. Otherwise nothing is loaded.
    if (trace := sys.modules.get("opentelemetry.trace")) is None:
        yield attributes
        return
    from opentelemetry.propagate import extract

    carrier = {name.decode("latin-1"): value.decode("latin-1") for name, value in (headers or {}).items()}
    kind = trace.SpanKind.INTERNAL if headers is None else trace.SpanKind.CLIENT
    current = trace.get_tracer("tersely").start_span(operation, extract(carrier) if carrier else None, kind)
    try:
        yield attributes
    finally:
        if wire in _PROVIDERS:
            attributes["gen_ai.provider.name"] = _PROVIDERS[wire]
        if "error.type" in attributes:
            current.set_status(trace.StatusCode.ERROR)
        current.update_name(f"{operation} {attributes.get('gen_ai.request.model', '')}".strip())
        current.set_attributes(attributes)
        current.end()


def attributes_of(report: Report, model: str) -> Attributes:
    summary = report.compression_summary
    return ({"gen_ai.request.model": model} if model else Attributes()) | {
        "tersely.results.input_tokens": summary.input_tokens,
        "tersely.results.output_tokens": summary.output_tokens,
        "tersely.tokens_saved": summary.tokens_saved,
        "tersely.cuts": sum(step.method == "cut" for step in report.compression),
        "tersely.warnings": sorted({warning.code for warning in report.warnings}),
    }
