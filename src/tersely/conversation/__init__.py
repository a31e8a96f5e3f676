"""Stages: a message list in a provider's own format goes in, and a smaller one comes out."""

from tersely.conversation._expand_tool import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    ExpandTool,
    expand_from,
    expand_tool_schema,
    is_expand_call,
    ref_asked_for,
)
from tersely.conversation._pipeline import Pipeline
from tersely.conversation._pointers.restore import mend_ahead
from tersely.conversation._request import Request, drops_results
from tersely.conversation._stage import RequestResult, Stage, StageResult, as_stage, require_stage, stores_in
from tersely.conversation._stages.compactor.compactor import ContextCompactor
from tersely.conversation._stages.manager import CompressionManager
from tersely.conversation._stages.model_stage import ModelStage
from tersely.conversation._stages.stable.compressor import StableCompressor
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire.base import Call, View, as_json
from tersely.conversation._wire.formats import WIRES, read_message, wire_named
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
    "Request",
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
    "as_stage",
    "catching",
    "drops_results",
    "expand_from",
    "expand_tool_schema",
    "is_expand_call",
    "mend_ahead",
    "read_message",
    "ref_asked_for",
    "require_stage",
    "run_work",
    "stores_in",
    "wire_named",
]
