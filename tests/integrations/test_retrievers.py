"""The document compressor in LangChain, and the node postprocessor in LlamaIndex."""

import asyncio

import pydantic
import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import SummaryIndex
from llama_index.core.llms import MockLLM
from llama_index.core.schema import TextNode
from support.help_centre import FACTS, PARAPHRASES, knows, retrieved

import tersely
from tersely.integrations.langchain import TerselyCompressor
from tersely.integrations.llamaindex import TerselyPostprocessor


def test_langchain_keeps_each_document_with_its_metadata():
    store = InMemoryVectorStore(DeterministicFakeEmbedding(size=8))
    store.add_documents(
        [Document(text, id=name, metadata={"source": f"{name}.md"}) for name, text in retrieved().items()]
    )
    compressor = TerselyCompressor(budget=120, ranker=knows("pets"))
    found = {"documents": store.as_retriever(search_kwargs={"k": 20}), "query": RunnablePassthrough()}
    chain = found | RunnableLambda(lambda given: compressor.compress_documents(**given))

    kept = {document.id: document for document in chain.invoke(PARAPHRASES["pets"])}
    assert FACTS["pets"] in kept["pets"].page_content
    assert all(document.metadata == {"source": f"{name}.md"} for name, document in kept.items())
    assert 0 < sum(tersely.count_tokens(document.page_content) for document in kept.values()) <= 120
    originals = store.get_by_ids(list(FACTS))
    assert [document.page_content for document in originals] == list(retrieved().values())
    awaited = asyncio.run(compressor.acompress_documents(originals, PARAPHRASES["pets"]))
    assert awaited == compressor.compress_documents(originals, PARAPHRASES["pets"])


@pytest.mark.parametrize("is_async", [False, True])
def test_llamaindex_sends_the_model_each_node_under_its_metadata(is_async):
    nodes = [TextNode(text=text, id_=name, metadata={"source": name}) for name, text in retrieved().items()]
    postprocessor = TerselyPostprocessor(budget=120, ranker=knows("pets"), store=tersely.MemoryStore())
    engine = SummaryIndex(nodes).as_query_engine(llm=MockLLM(), node_postprocessors=[postprocessor])

    question = PARAPHRASES["pets"]
    response = asyncio.run(engine.aquery(question)) if is_async else engine.query(question)
    kept = {each.node_id: each for each in response.source_nodes}
    assert FACTS["pets"] in kept["pets"].text
    assert f"source: pets\n\n{kept['pets'].text}" in str(response)  # this model repeats its prompt
    assert sum(tersely.count_tokens(each.text) for each in kept.values()) <= 120
    assert [node.text for node in nodes] == list(retrieved().values())


@pytest.mark.parametrize("adapter", [TerselyCompressor, TerselyPostprocessor])
@pytest.mark.parametrize("options", [{}, {"budget": 0}, {"budget": 50, "ranker": "local"}])
def test_wrong_options_raise_at_once(adapter, options):
    with pytest.raises(pydantic.ValidationError):
        adapter(**options)
