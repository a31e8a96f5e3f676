"""Stages: a message list in a provider's own format goes in, and a smaller one comes out."""

from tersely.conversation._expand_tool import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    ExpandTool,
    expand_tool_schema,
    is_expand_call,
)
from tersely.conversation._pipeline import Pipeline
from tersely.conversation._pointers import mend
from tersely.conversation._stage import Stage, StageResult, require_stage
from tersely.conversation._stages import (
    CompressionManager,
    ContextCompactor,
    ModelStage,
    RequestResult,
    StableCompressor,
)
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire import WIRES, Call, View, as_json, read_message, wire_named
from tersely.conversation._work import Task, Work, arun_work, catching, run_work

__all__ = [
    "EXPAND_TOOL_DESCRIPTION",
    "EXPAND_TOOL_NAME",
    "WIRES",
    "Call",
    "CompressionManager",
    "ContextCompactor",
    "ExpandTool",
    "ModelStage",
    "Pipeline",
    "RequestResult",
    "StableCompressor",
    "Stage",
    "StageResult",
    "Task",
    "Transcript",
    "View",
    "Work",
    "arun_work",
    "as_json",
    "catching",
    "expand_tool_schema",
    "is_expand_call",
    "mend",
    "read_message",
    "require_stage",
    "run_work",
    "wire_named",
]
