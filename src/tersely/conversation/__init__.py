"""Stages: a message list in a provider's own format goes in, and a smaller one comes out."""

from tersely.conversation._compactor import ContextCompactor
from tersely.conversation._expand_tool import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    ExpandTool,
    expand_tool_schema,
    is_expand_call,
    offers_expand_tool,
)
from tersely.conversation._manager import CompressionManager
from tersely.conversation._mend import mend
from tersely.conversation._pipeline import Pipeline, for_agent
from tersely.conversation._stable import RequestResult, StableCompressor, TextResult
from tersely.conversation._stage import Stage, StageResult, require_stage
from tersely.conversation._transcript import Answer, Transcript
from tersely.conversation._wire import WIRES, Call, View, as_json, read_message, wire_named
from tersely.conversation._work import Task, Work, arun_work, catching, run_work

__all__ = [
    "EXPAND_TOOL_DESCRIPTION",
    "EXPAND_TOOL_NAME",
    "WIRES",
    "Answer",
    "Call",
    "CompressionManager",
    "ContextCompactor",
    "ExpandTool",
    "Pipeline",
    "RequestResult",
    "StableCompressor",
    "Stage",
    "StageResult",
    "Task",
    "TextResult",
    "Transcript",
    "View",
    "Work",
    "arun_work",
    "as_json",
    "catching",
    "expand_tool_schema",
    "for_agent",
    "is_expand_call",
    "mend",
    "offers_expand_tool",
    "read_message",
    "require_stage",
    "run_work",
    "wire_named",
]
