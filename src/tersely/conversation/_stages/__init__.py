"""The three stages."""

from tersely.conversation._stages._compactor import ContextCompactor
from tersely.conversation._stages._manager import CompressionManager
from tersely.conversation._stages._model_stage import ModelStage
from tersely.conversation._stages._stable import StableCompressor

__all__ = ["CompressionManager", "ContextCompactor", "ModelStage", "StableCompressor"]
