"""The caller's stages, as the agent runs them."""

from collections.abc import Sequence

from tersely.conversation import CompressionManager, ModelStage, Pipeline, Stage
from tersely.models import Model
from tersely.store import MemoryStore


def with_defaults(stages: Sequence[Stage], model: Model) -> list[Stage]:
    """Each stage, out of any Pipeline, with the agent's model if it has none. A manager also gets a store."""
    store = MemoryStore()
    return [
        stage._with_defaults(model, store if isinstance(stage, CompressionManager) else None)
        if isinstance(stage, ModelStage)
        else stage
        for stage in Pipeline(*stages)._stages
    ]
