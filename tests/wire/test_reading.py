"""What the adapters read off a history: who gets a result, which call it answers, which tools are offered."""

import pytest
from support.histories import FORMATS, exchange, history

from tersely import ExpandTool, MemoryStore
from tersely.conversation._transcript import pairs
from tersely.conversation._wire.formats import WIRES, common_wire, read_message
from tersely.conversation._wire.tools import Toolbox, tools_of

EXPAND = ExpandTool(MemoryStore())
DEFERRED = {**EXPAND.definition("openai-responses"), "defer_loading": True}
DEFERRED_BY_CLAUDE = {**EXPAND.definition("anthropic"), "defer_loading": True}
NAMESPACE = {"type": "namespace", "name": "ours", "tools": [EXPAND.definition("openai-responses")]}


def views(messages):
    return [read_message(message)[0] for message in messages]


def can_expand(tools, messages=()):
    offered = Toolbox.of(tools, views(messages)).offered
    return any(tool.name == "tersely_expand" and "ref" in tool.parameters for tool in offered)


def update(**tools):
    return {"type": "configuration_update", "tools": tools}


def blocks(role, *content):
    return {"role": role, "content": list(content)}


@pytest.mark.parametrize(("caller", "by_code"), [("direct", False), ("code_execution_20260120", True)])
def test_a_call_from_claudes_code(caller, by_code):
    [view] = views([blocks("assistant", {"type": "tool_use", "id": "a", "caller": {"type": caller}})])
    assert view.calls[0].by_code is by_code


@pytest.mark.parametrize(("caller", "by_code"), [("direct", False), ("program", True)])
def test_a_call_from_an_openai_program(caller, by_code):
    messages = exchange("openai-responses", 0, ("f", {}, "ok"))
    asked, answered = views({**item, "caller": {"type": caller}} for item in messages)
    assert asked.calls[0].by_code is answered.results[0].by_code is by_code


def test_tools_with_an_output_schema_are_found_wherever_they_are_listed():
    def typed(name):
        return {"type": "function", "name": name, "output_schema": {}, "defer_loading": True}

    tools = [typed("a"), {"type": "namespace", "name": "n", "tools": [typed("b")]}, DEFERRED]
    items = [
        {"type": "additional_tools", "role": "developer", "tools": [typed("c")]},
        update(add=[typed("d")]),
    ]
    assert Toolbox.of(tools, views(items)).parsed == set("abcd")


@pytest.mark.parametrize("provider", FORMATS)
def test_a_tool_is_found_in_each_format(provider):
    tools = [EXPAND.definition(provider)]
    assert can_expand(
        tools_of({"toolConfig": {"tools": tools}} if provider == "bedrock" else {"tools": tools})
    )


@pytest.mark.parametrize(
    ("tools", "messages", "offered"),
    [
        (None, [], False),
        ([None, 3, {"tools": 3}], [update(add=[None]), update(replace=3)], False),
        ([NAMESPACE], [], True),
        ([DEFERRED], [], False),
        ([DEFERRED, {"type": "tool_search"}], [], True),
        ([], [{"type": "additional_tools", "role": "developer", "tools": [NAMESPACE]}], True),
        ([], [{"type": "tool_search_output", "tools": [DEFERRED]}], True),
        ([DEFERRED], [update(add=[{"type": "function", "name": "tersely_expand"}])], True),
        ([NAMESPACE], [update(remove=[{"type": "namespace", "name": "ours"}])], False),
        ([NAMESPACE], [update(replace=[])], False),
        ([NAMESPACE], [update(replace=[]), update(add=[{"type": "namespace", "name": "ours"}])], True),
        ([DEFERRED_BY_CLAUDE], [], False),
        ([DEFERRED_BY_CLAUDE, {"type": "tool_search_tool_bm25_20251119", "name": "find"}], [], True),
        ([DEFERRED_BY_CLAUDE, {"name": "ToolSearch", "input_schema": {}}], [], True),
        (
            [DEFERRED_BY_CLAUDE],
            history(
                ("find", {}, [{"type": "tool_reference", "tool_name": "tersely_expand"}]),
                provider="anthropic",
            ),
            True,
        ),
        (
            [EXPAND.definition("anthropic")],
            [blocks("system", {"type": "tool_removal", "tool": {"name": "tersely_expand"}})],
            False,
        ),
    ],
)
def test_a_tool_is_offered_if_the_model_can_call_or_find_it(tools, messages, offered):
    assert can_expand(tools, messages) is offered


@pytest.mark.parametrize(
    "item",
    [
        {"type": "configuration_update", "reasoning": {"effort": "low"}},
        {"type": "reasoning_deadline", "id": "d"},
        {"type": "not_invented_yet", "content": "x"},
        {"type": "tool_search_output", "call_id": "a", "tools": [DEFERRED]},
    ],
)
def test_items_that_later_requests_depend_on(item):
    [view] = views([item])
    assert view.lasting


def test_a_frameworks_message_is_not_taken_for_an_item():
    assert views([{"type": "human", "content": "Hello"}])[0].role == "unknown"


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("named", [False, True])
def test_ollamas_results_pair_by_name_or_order(ids, named):
    messages = exchange("ollama", 0, ("a", {"n": 0}, "0"), ("b", {"n": 1}, "1"), ("a", {"n": 2}, "2"))
    for n, call in enumerate(messages[0]["tool_calls"] if ids else ()):
        call["id"] = f"call_{n}"
    for result in () if named else messages[1:]:
        del result["tool_name"]
    found = [(result.texts[0], call.arguments) for _, result, call, _ in pairs(views(messages * 2))]
    assert found == [(str(n), f'{{"n":{n}}}') for n in range(3)] * 2
    assert common_wire(read_message(message)[1] for message in messages) is WIRES["ollama"]


def test_other_formats_do_not_go_together():
    assert common_wire([WIRES["ollama"], WIRES["anthropic"]]) is None
