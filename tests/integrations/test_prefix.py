"""Deferred tools, cache marks and the warnings about the cache, through the real SDKs."""

import json
from contextlib import ExitStack

import anthropic
import jsonschema
import openai
import pytest
from inline_snapshot import snapshot
from support.histories import exchange, history, many_tools, notes, said
from support.providers import Turn
from support.sdk_calls import bedrock_client

import tersely
from tersely.conversation import lean
from tersely.integrations.proxy import running

CLAUDE = "claude-sonnet-5-5"
SYSTEM = notes(90, "policy")
TOOLS = [
    {"name": t["name"], "description": t["description"], "input_schema": t["inputSchema"]}
    for t in many_tools(80)
]
SEARCH = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}


@pytest.fixture(params=["wrap", "proxy"])
def claude(request, server):
    """Makes a function that sends one request and returns its warnings."""
    with ExitStack() as stack:

        def claude(store=None, **options):
            warnings = []
            if request.param == "wrap":
                client = anthropic.Anthropic(base_url=server.url, api_key="test")
                client = tersely.wrap(
                    client, store=store, on_report=lambda r: warnings.extend(r.warnings), **options
                )
            else:
                stage = tersely.StableCompressor(store)
                proxy = stack.enter_context(running(server.url, stage, on_warning=warnings.append, **options))
                client = anthropic.Anthropic(base_url=proxy.url, api_key="test")

            def send(messages, model=CLAUDE, **body):
                warnings.clear()
                send.reply = client.messages.create(model=model, max_tokens=9, messages=messages, **body)
                return list(map(str, warnings))

            return send

        yield claude


def growing(count):
    return [
        history(*[("look", {}, f"It is {n}.") for n in range(end)], provider="anthropic")
        for end in range(count)
    ]


def test_many_definitions_are_deferred_but_not_the_expand_tool(server, claude):
    expand = tersely.ExpandTool(tersely.MemoryStore()).definition("anthropic")
    mark = {"cache_control": {"type": "ephemeral"}}
    claude(defer_tools=True)(growing(1)[0], tools=[expand, *TOOLS[:-1], TOOLS[-1] | mark])
    first, *deferred, search = server.bodies[0]["tools"]
    assert (first, search) == (expand, SEARCH | mark)
    assert all(tool["defer_loading"] and "cache_control" not in tool for tool in deferred)
    assert deferred[0]["input_schema"] == snapshot(
        {
            "type": "object",
            "properties": {"id": {"type": "integer"}, "title": {"$ref": "#/$defs/Used"}},
            "required": ["id"],
            "$defs": {"Used": {"type": "string"}},
        }
    )


@pytest.mark.parametrize(
    "body",
    [
        {"tools": TOOLS[:20]},
        {"tools": TOOLS, "model": "claude-opus-4-1"},
        {"tools": TOOLS, "model": "some-alias"},
        {"tools": [*TOOLS, {**TOOLS[0], "name": "late", "defer_loading": True}]},
    ],
)
@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_other_requests_keep_their_tools(server, claude, body):
    claude(defer_tools=True)(growing(1)[0], **body)
    assert server.bodies[0]["tools"] == body["tools"]


@pytest.mark.parametrize("at_first", [True, False])
def test_a_conversation_keeps_its_tools_when_the_option_changes(server, claude, tmp_path, at_first):
    messages, server.script = growing(1)[0], [Turn("Yes.", thinking="Hm.")] * 3
    for is_on in (at_first, not at_first, not at_first):
        send = claude(tersely.SQLiteStore(tmp_path / "s.db"), defer_tools=is_on)
        send(messages, tools=TOOLS)
        content = [block.to_dict() for block in send.reply.content]
        messages = [*messages, {"role": "assistant", "content": content}, said("anthropic", "user", "Go on.")]
    send([said("anthropic", "user", "Another task.")], tools=TOOLS)
    assert [SEARCH in body["tools"] for body in server.bodies] == [*[at_first] * 3, not at_first]
    assert b"invoice" not in (tmp_path / "s.db").read_bytes()


def test_responses_and_the_agent(server):
    tools = [
        {
            "type": "function",
            "name": t["name"],
            "description": t["description"],
            "parameters": t["input_schema"],
        }
        for t in TOOLS
    ]
    client = tersely.wrap(openai.OpenAI(base_url=server.url + "/v1", api_key="test"), defer_tools=True)
    client.responses.create(model="gpt-5.6", input="Hello.", tools=tools)
    client.responses.create(model="gpt-5.4-nano", input="Hello.", tools=tools)
    assert [body["tools"][-1]["type"] for body in server.bodies] == ["tool_search", "function"]

    def tool_for(definition):
        def run(id: int) -> str:
            return "Found."

        run.__name__, run.__doc__ = definition["name"], definition["description"]
        return run

    server.script = [Turn(calls=[(TOOLS[0]["name"], {"id": 1})], thinking="Hm."), "Done."]
    model = tersely.models.anthropic(CLAUDE, base_url=server.url, api_key="test")
    assert (
        tersely.Agent(model=model, tools=[*map(tool_for, many_tools(80))], defer_tools=True).run("Go.").text
        == "Done."
    )
    assert [body["tools"][-1] for body in server.bodies[2:]] == [SEARCH] * 2


@pytest.mark.parametrize(
    "schema",
    [
        {
            "$ref": "#/$defs/A",
            "$defs": {"A": {"items": {"$ref": "#/$defs/B"}}, "B": {"type": "integer"}, "C": {}},
        },
        {"properties": {"title": {"title": "Title", "const": {"title": "title"}}}, "required": ["title"]},
        {"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 1, "exclusiveMinimum": True},
        {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "integer"}]},
        {"$ref": "#a", "$defs": {"A": {"$anchor": "a", "type": "integer"}}},
        {"$ref": "#/$defs/a~1b", "$defs": {"a/b": {"type": "integer"}}},
    ],
)
def test_a_lean_schema_accepts_the_same_values(schema):
    def verdicts(schema):
        validator = jsonschema.validators.validator_for(schema)(schema)
        values = (1, 2, "a", [1], ["a"], [1, "a"], {}, {"title": {}}, {"title": {"title": "title"}})
        return [validator.is_valid(value) for value in values]

    assert verdicts(lean(schema, "tool")) == verdicts(schema)
    assert len(set(verdicts(schema))) == 2


def marked(body):
    return [
        index
        for index, holder in enumerate([{"content": body.get("system", "")}, *body["messages"]], -1)
        if "cache_control" in json.dumps(holder) or "cachePoint" in json.dumps(holder)
    ]


def test_marks_for_anthropic(server, claude):
    send = claude(cache=True)
    assert [send(messages, system=SYSTEM) for messages in growing(3)] == [[]] * 3
    assert list(map(marked, server.bodies)) == [[-1, 0], [-1, 0, 2], [-1, 2, 4]]

    for_an_hour = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    send(growing(3)[2], system=[{"type": "text", "text": SYSTEM, **for_an_hour}] * 3)
    assert marked(server.bodies[-1]) == [-1, 4]
    send(growing(3)[2], cache_control={"type": "ephemeral"})
    assert server.bodies[-1]["messages"] == growing(3)[2]


@pytest.mark.parametrize(
    ("model", "marks"), [(f"us.anthropic.{CLAUDE}", [-1, 0, 2]), ("meta.llama4-v1:0", [])]
)
def test_marks_for_bedrock(server, model, marks):
    client = tersely.wrap(bedrock_client(server.url), cache=True)
    client.converse(
        modelId=model, system=[{"text": SYSTEM}], messages=history(("a", {}, "b"), provider="bedrock")
    )
    assert marked(server.bodies[0]) == marks


def test_a_conversation_without_marks_is_warned_of_once_and_not_changed(server, claude):
    send = claude()
    codes = [[each.partition(":")[0] for each in send(messages, system=SYSTEM)] for messages in growing(4)]
    assert codes == [[], ["cache-off"], [], []]
    assert [body["messages"] for body in server.bodies] == growing(4)


@pytest.mark.parametrize(
    ("change", "where"),
    [
        (lambda n, body: {"system": f"{SYSTEM}\nIt is 10:0{n}."}, "line 91 of the system prompt changed"),
        (lambda n, body: {"tools": TOOLS[n:4] + TOOLS[:n]}, "the tools came in another order"),
        (lambda n, body: {"tools": TOOLS[: 4 + n]}, "the tool get_branch_4 was added or removed"),
        (
            lambda n, body: {
                "messages": json.loads(json.dumps(body["messages"]).replace("is 0", f"was {n}"))
            },
            "the message at index 2 was edited",
        ),
    ],
)
def test_a_prefix_that_changes_is_named_once(claude, change, where):
    send, warnings = claude(cache=True), []
    for number, messages in enumerate(growing(4)):
        body = {"messages": messages, "system": SYSTEM, "tools": TOOLS[:4]}
        warnings += send(**body | change(number, body))
    [warning] = warnings
    assert warning.startswith(f"cache-broken: The prompt cache was lost: {where}")


def test_conversations_that_open_alike_are_not_taken_for_a_broken_one(claude):
    send, runs = claude(cache=True), {name: growing(1)[0] for name in ("a", "b", "c")}
    for number in range(4):
        for name, messages in runs.items():
            assert send(messages, system=SYSTEM + name) == []
            messages += exchange("anthropic", number, ("look", {}, f"{name} {number}"))
