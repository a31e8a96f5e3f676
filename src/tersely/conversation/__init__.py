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
from tersely.conversation._prefix.deferral import LEAST_TOKENS_TO_DEFER, ToolDeferral
from tersely.conversation._prefix.marks import cache_marks, needs_marks, with_cache_marks
from tersely.conversation._prefix.schemas import lean
from tersely.conversation._prefix.watch import CACHE_BROKEN, CACHE_OFF, CacheWatch, Fingerprint, fingerprint
from tersely.conversation._request import Request, drops_results
from tersely.conversation._stage import RequestResult, Stage, StageResult, as_stage, require_stage, stores_in
from tersely.conversation._stages.compactor.compactor import ContextCompactor
from tersely.conversation._stages.manager import CompressionManager
from tersely.conversation._stages.model_stage import ModelStage
from tersely.conversation._stages.stable.compressor import StableCompressor
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire.base import Call, View, as_json
from tersely.conversation._wire.formats import WIRES, read_message, wire_named
from tersely.conversation._wire.tools import shown_tools
from tersely.conversation._work import Task, Work, arun_work, catching, run_work

__all__ = [
    "CACHE_BROKEN",
    "CACHE_OFF",
    "EXPAND_TOOL_DESCRIPTION",
    "EXPAND_TOOL_NAME",
    "LEAST_TOKENS_TO_DEFER",
    "WIRES",
    "CacheWatch",
    "Call",
    "CompressionManager",
    "ContextCompactor",
    "ExpandTool",
    "Fingerprint",
    "ModelStage",
    "Pipeline",
    "Request",
    "RequestResult",
    "StableCompressor",
    "Stage",
    "StageResult",
    "Task",
    "ToolDeferral",
    "Transcript",
    "View",
    "Work",
    "arun_work",
    "as_json",
    "as_stage",
    "cache_marks",
    "catching",
    "drops_results",
    "expand_from",
    "expand_tool_schema",
    "fingerprint",
    "is_expand_call",
    "lean",
    "mend_ahead",
    "needs_marks",
    "read_message",
    "ref_asked_for",
    "require_stage",
    "run_work",
    "shown_tools",
    "stores_in",
    "wire_named",
    "with_cache_marks",
]
