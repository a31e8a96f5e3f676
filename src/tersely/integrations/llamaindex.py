"""LlamaIndex: `index.as_query_engine(node_postprocessors=[TerselyPostprocessor(budget=2000)])`."""

from tersely._extras import needs_extra
from tersely.content import Ranker, compress_documents
from tersely.integrations._shrinker import log_warnings
from tersely.store import Store

with needs_extra("llamaindex"):
    from llama_index.core.postprocessor.types import BaseNodePostprocessor
    from llama_index.core.schema import MetadataMode, NodeWithScore, QueryBundle
    from pydantic import Field, PositiveInt

__all__ = ["TerselyPostprocessor"]


class TerselyPostprocessor(BaseNodePostprocessor):
    """Fits the nodes' text into `budget` tokens. Each keeps its ID, score and metadata; emptied ones go."""

    budget: PositiveInt
    ranker: Ranker | None = Field(default=None, exclude=True)
    store: Store | None = Field(default=None, exclude=True)

    @classmethod
    def class_name(cls) -> str:
        return "TerselyPostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        texts = [each.node.get_content(MetadataMode.NONE) for each in nodes]
        query = query_bundle.query_str if query_bundle else None
        result = compress_documents(
            texts, query=query, budget=self.budget, ranker=self.ranker, store=self.store
        )
        log_warnings(result)
        kept = []
        for each, before, after in zip(nodes, texts, result.texts, strict=True):
            if after == before:  # also an image, which has no text
                kept.append(each)
            elif after:
                node = each.node.model_copy(deep=True)  # the index may hold the very same object
                node.set_content(after)
                kept.append(NodeWithScore(node=node, score=each.score))
        return kept
