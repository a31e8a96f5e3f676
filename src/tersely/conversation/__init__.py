"""Stages: a message list in a provider's own format goes in, and a smaller one comes out."""

from tersely.conversation._compactor import ContextCompactor
from tersely.conversation._expand_tool import ExpandTool
from tersely.conversation._manager import CompressionManager
from tersely.conversation._pipeline import Pipeline
from tersely.conversation._stable import RequestResult, StableCompressor
from tersely.conversation._stage import Stage, StageResult

__all__ = [
    "CompressionManager",
    "ContextCompactor",
    "ExpandTool",
    "Pipeline",
    "RequestResult",
    "StableCompressor",
    "Stage",
    "StageResult",
]
