"""Stages: a message list in a provider's own format goes in, and a smaller one comes out."""

from tersely.conversation._expand_tool import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    ExpandTool,
    expand_tool_schema,
    is_expand_call,
    offers_expand_tool,
)
from tersely.conversation._pipeline import Pipeline
from tersely.conversation._stable import RequestResult, StableCompressor, TextResult
from tersely.conversation._stage import Stage, StageResult, require_stage
from tersely.conversation._transcript import Answer, Transcript
from tersely.conversation._wire import WIRES, Call, View, read_message, wire_named

__all__ = [
    "EXPAND_TOOL_DESCRIPTION",
    "EXPAND_TOOL_NAME",
    "WIRES",
    "Answer",
    "Call",
    "ExpandTool",
    "Pipeline",
    "RequestResult",
    "StableCompressor",
    "Stage",
    "StageResult",
    "TextResult",
    "Transcript",
    "View",
    "expand_tool_schema",
    "is_expand_call",
    "offers_expand_tool",
    "read_message",
    "require_stage",
    "wire_named",
]
