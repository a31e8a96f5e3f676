"""Prompt files in PromptOpsKit's format, rendered into provider requests."""

from tersely.prompts._kit import PromptKit
from tersely.prompts._results import PromptStep, ProviderRequest, RenderResult, Validation
from tersely.prompts._variables import read_variables, sidecar_variables

__all__ = [
    "PromptKit",
    "PromptStep",
    "ProviderRequest",
    "RenderResult",
    "Validation",
    "read_variables",
    "sidecar_variables",
]
