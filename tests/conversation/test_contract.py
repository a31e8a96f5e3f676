"""Every stage works on a whole request, in the same four ways."""

import asyncio

import pytest
from support.histories import MESSAGES_KEYS, PROVIDERS, history, notes, orders, reports, results
from support.stand_ins import Summariser

from tersely import CompressionManager, ContextCompactor, MemoryStore, Pipeline, StableCompressor
from tersely.conversation import StageResult

STAGES = {
    "stable": lambda: StableCompressor(MemoryStore(), result_budget=100),
    "manager": lambda: CompressionManager(model=Summariser()),
    "compactor": lambda: ContextCompactor(1500, reserve_tokens=0),
    "pipeline": lambda: Pipeline(STAGES["stable"](), STAGES["manager"](), STAGES["compactor"]()),
}
TOOLS = [{"name": "tersely_expand"}]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("name", STAGES)
def test_the_four_methods_agree(name, provider):
    messages, key = reports(6, provider), MESSAGES_KEYS[provider]
    body = {"model": "m", key: messages, "tools": TOOLS}
    expected = STAGES[name]().process(messages, tools=TOOLS).messages
    assert expected != messages
    assert asyncio.run(STAGES[name]().aprocess(messages, tools=TOOLS)).messages == expected
    assert STAGES[name]().process_request(body).body == {**body, key: expected}
    assert asyncio.run(STAGES[name]().aprocess_request(body)).body == {**body, key: expected}


@pytest.mark.parametrize("name", STAGES)
@pytest.mark.parametrize(
    "body", [{"messages": reports(1, lines=1)}, {"input": "Hello."}, {"messages": 3}, {}, []]
)
def test_a_body_with_nothing_to_do_is_the_very_same(name, body):
    assert STAGES[name]().process_request(body).body is body


@pytest.mark.parametrize("key", ["system", "instructions", "systemInstruction"])
def test_the_system_prompt_of_a_body_is_counted(key):
    body, compactor = {"messages": reports(3)}, STAGES["compactor"]()
    assert not compactor.process_request(body).compression
    assert compactor.process_request({**body, key: notes(30)}).compression


def test_a_stage_of_ones_own_needs_only_process():
    class LastOnly:
        def process(self, messages):
            return StageResult(messages=messages[:1] + messages[-2:])

    pipeline, body = Pipeline(StableCompressor(), LastOnly()), {"messages": reports(3), "tools": TOOLS}
    expected = reports(3)[:1] + reports(3)[-2:]
    assert pipeline.process_request(body).body["messages"] == expected
    assert asyncio.run(pipeline.aprocess(reports(3), tools=TOOLS)).messages == expected


def test_a_subclass_is_called_through_its_own_process():
    class Logged(StableCompressor):
        def process(self, messages, **rest):
            given.append(rest)
            return super().process(messages, **rest)

    given, messages = [], reports(1)
    assert (
        Pipeline(Logged(MemoryStore(), result_budget=50)).process_request({"messages": messages}).compression
        == ()
    )
    assert given == [{"tools": []}]


class Wrapping:
    def __init__(self):
        self.inner = STAGES["stable"]()

    def process(self, messages):
        return self.inner.process(messages)


class Extending(StableCompressor):
    def __init__(self):
        super().__init__(MemoryStore(), result_budget=100)

    def process(self, messages, **rest):
        return super().process(messages, **rest)

    async def aprocess(self, messages):
        return await super().aprocess(messages)


@pytest.mark.parametrize("own", [Wrapping, Extending])
def test_our_stage_inside_ones_own_keeps_to_what_the_request_allows(own):
    messages = history(("notes", {}, notes(30)), ("again", {}, notes(30)))
    body = {"messages": messages, "context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}
    assert Pipeline(own()).process_request(body).body is body
    assert asyncio.run(Pipeline(own()).aprocess_request(body)).body is body
    assert "expand ref" in results(Pipeline(own()).process(messages, tools=TOOLS).messages)[0]
    assert "expand ref" in results(own().process(messages).messages)[0]


class Editing:
    def __init__(self, edit, keep=slice(None)):
        self.edit, self.keep = edit, keep

    def process(self, messages):
        kept = messages[:1] + messages[1:][self.keep]
        return StageResult(
            messages=[{**m, "content": self.edit(m["content"])} if m["role"] == "tool" else m for m in kept]
        )


@pytest.mark.parametrize("keep", [slice(None), slice(-2, None)])
@pytest.mark.parametrize("store", [None, MemoryStore])
def test_what_ones_own_stage_hides_does_not_come_back_through_a_pointer(keep, store):
    output = f"{notes(5)}\nThe token is hunter2.\n{notes(5, 'sales')}"
    messages = history(*[(f"step{n}", {}, output) for n in range(3)])
    assert "hunter2" not in results(StableCompressor().process(messages).messages)[-1]
    hide = Editing(lambda text: text.replace("hunter2", "(hidden)"), keep)
    sent = results(Pipeline(StableCompressor(store and store()), hide).process(messages).messages)
    assert "The token is (hidden)." in sent[0]
    assert "hunter2" not in "".join(sent)


@pytest.mark.parametrize("tags", ["<data>\n{}\n</data>", "<data>{}</data>"])
def test_no_pointer_dangles_in_a_result_that_ones_own_stage_has_wrapped(tags):
    messages = history(("notes", {}, notes(9)), ("again", {}, notes(9)))
    pipeline = Pipeline(StableCompressor(), Editing(tags.format, slice(-2, None)))
    assert results(pipeline.process(messages).messages) == [tags.format(notes(9))]


@pytest.mark.parametrize("name", ["stable", "manager"])
@pytest.mark.parametrize("why", ["code_execution", "program", "output_schema"])
def test_a_result_that_goes_to_code_is_not_touched(name, why):
    provider = "anthropic" if why == "code_execution" else "openai-responses"
    messages = history(*[("orders", {"page": n}, orders(30, n)) for n in range(4)], provider=provider)
    tools = [*TOOLS, {"type": "function", "name": "orders"}]
    assert results(STAGES[name]().process(messages, tools=tools).messages) != results(messages)
    for call in messages[1::2]:
        if why == "code_execution":
            call["content"][0]["caller"] = {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}
        elif why == "program":
            call["caller"] = {"type": "program", "caller_id": "prog_1"}
        else:
            tools[1]["output_schema"] = {"type": "array"}
    assert STAGES[name]().process(messages, tools=tools).messages == messages
