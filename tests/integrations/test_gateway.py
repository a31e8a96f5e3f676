"""`tersely mcp --config`, between the official client and servers in their own processes."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from click.testing import CliRunner
from inline_snapshot import snapshot
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from support.histories import many_tools, ref_in, results
from support.providers import Turn
from support.proxy import eventually
from support.redis_server import free_port

import tersely
from tersely.cli import main

TESTS = Path(__file__).parents[1]
ENV = {**os.environ, "PYTHONPATH": str(TESTS)}
SHOP = {"command": sys.executable, "args": ["-m", "support.shop_server"]}
slow = pytest.mark.slow


@pytest.fixture
def catalog(tmp_path):
    def catalog(count, **settings):
        (path := tmp_path / f"{count}.json").write_text(json.dumps(many_tools(count)))
        return {
            "command": sys.executable,
            "args": [str(TESTS / "support/catalog_server.py"), str(path)],
            **settings,
        }

    return catalog


@pytest.fixture
def gateway(tmp_path):
    @contextmanager
    def gateway(servers, *options, env=(), **client_options):
        (config := tmp_path / "mcp.json").write_text(
            json.dumps({"mcpServers": servers}), encoding="utf-8-sig"
        )
        arguments = [
            "-m",
            "tersely",
            "mcp",
            "--config",
            str(config),
            "--store",
            str(tmp_path / "s.db"),
            *options,
        ]
        command = StdioServerParameters(command=sys.executable, args=arguments, env=ENV | dict(env))
        with (tmp_path / "log").open("w") as log, start_blocking_portal() as portal:
            client = Client(stdio_client(command, log), read_timeout_seconds=120, **client_options)
            with portal.wrap_async_context_manager(client):

                def ask(method, *arguments, **named):
                    return portal.call(partial(getattr(client, method), *arguments, **named))

                ask.text = lambda tool, /, **given: ask("call_tool", tool, given).content[0].text
                ask.names = lambda: [tool.name for tool in ask("list_tools").tools]
                ask.client, ask.log = client, (tmp_path / "log").read_text
                yield ask

    return gateway


@slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_server_behind_one(gateway, catalog, mode):
    servers = {"shop": SHOP, "my crm": catalog(30, includeTools=["*_invoice_*"], excludeTools=["delete_*"])}
    with gateway(servers | {"off": {**SHOP, "disabled": True}}, mode=mode) as ask:
        names = ask.names()
        assert [name for name in names if not name.startswith("shop__")] == [
            *(f"my_crm__get_invoice_{n}" for n in (0, 12, 24)),
            "tersely_expand",
        ]
        assert ask.text("my_crm__get_invoice_0", id=7) == 'get_invoice_0 got {"id": 7}'
        with pytest.raises(MCPError, match="Unknown tool"):
            ask.text("my_crm__delete_invoice_1", id=7)
        assert ask.text("shop__list_orders").startswith("table of 30 rows")
        assert ask.text("tersely_expand", ref=ref_in(ask.text("shop__read_log")), lines="5")
        assert [prompt.name for prompt in ask("list_prompts").prompts] == ["shop__review"]
        assert "Review tax" in ask("get_prompt", "shop__review", {"topic": "tax"}).messages[0].content.text
        assert ask("read_resource", "shop://log").contents[0].text
        assert "Ask about orders." in ask.client.instructions


@slow
def test_a_servers_questions_and_progress_reach_the_host(gateway):
    async def answer(context, params):
        return types.ElicitResult(action="accept", content={"name": "world"})

    async def note(progress, total, message):
        steps.append(progress)

    steps = []
    with gateway({"shop": SHOP}, mode="legacy", elicitation_callback=answer) as ask:
        assert ask("call_tool", "shop__greet", progress_callback=note).content[0].text == "Hello, world."
    assert steps == [1]


@slow
def test_a_server_that_is_slow_dead_or_dies_costs_only_its_own_tools(gateway, catalog):
    servers = {
        "slow": {"command": sys.executable, "args": ["-c", "import time; time.sleep(600)"]},
        "missing": {"command": "no-such-program"},
        "dead": {"command": sys.executable, "args": ["-c", "raise SystemExit(4)"]},
        "keyless": catalog(1, env={"KEY": "${NOT_SET_ANYWHERE}"}),
        "shop": SHOP,
        "crm": catalog(2),
    }
    with gateway(servers, "--start-seconds", "40") as ask:
        before = ask.names()
        assert {name.partition("__")[0] for name in before} == {"shop", "crm", "tersely_expand"}
        assert ask.text("shop__crash") == "Error: The MCP server shop exited with status 3."
        assert "shop cannot be used" in ask.text("shop__add", a=1, b=2)
        assert ask.text("crm__get_invoice_0", id=1).startswith("get_invoice_0 got")
        assert ask.names() == before
        for cause in ("slow is slow", "missing cannot be used", "status 4", "NOT_SET_ANYWHERE", "status 3"):
            assert cause in ask.log()


@slow
def test_a_remote_server_with_a_header(gateway):
    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    port = free_port()
    remote = {"url": f"http://127.0.0.1:{port}/mcp?key=hidden", "headers": {"Authorization": "Bearer ${KEY}"}}
    servers = {"shop": remote, "refused": {"url": remote["url"]}}
    with subprocess.Popen([SHOP["command"], *SHOP["args"]], env=ENV | {"SHOP_PORT": str(port)}) as shop:
        try:
            eventually(is_listening)
            with gateway(servers, env={"KEY": "open-sesame"}) as ask:
                assert ask.text("shop__list_orders").startswith("table of 30 rows")
                assert "refused cannot be used" in ask.log() and "hidden" not in ask.log()
                shop.kill()
                assert ask("call_tool", "shop__add", {"a": 1, "b": 2}).is_error
                assert "shop__add" in ask.names()
        finally:
            shop.kill()


@slow
def test_a_file_that_names_the_gateway_itself(gateway, catalog, tmp_path):
    itself = {
        "command": sys.executable,
        "args": ["-m", "tersely", "mcp", "--config", str(tmp_path / "mcp.json")],
    }
    with gateway({"all": itself, "crm": catalog(1)}) as ask:
        assert ask.names() == ["crm__get_invoice_0", "tersely_expand"]


@slow
def test_on_demand(gateway, catalog):
    with gateway({"crm": catalog(500), "shop": SHOP}, "--on-demand") as ask:
        listed = ask("list_tools").tools
        index = "\n".join(tool.description for tool in listed)
        assert all(f"\ncrm__{tool['name']}: " in index for tool in many_tools(500))
        assert max(len(tool.description) for tool in listed) <= 2048
        assert sum(tersely.count_tokens(tool.model_dump_json(exclude_none=True)) for tool in listed) < 12_000
        assert [tool.name for tool in listed if not tool.annotations.read_only_hint] == ["tersely_call_tool"]

        described = ask.text("tersely_describe_tools", names=["crm__get_invoice_0", "add"])
        assert described.replace(many_tools(1)[0]["description"], "DESCRIPTION") == snapshot("""\
crm__get_invoice_0 (use tersely_call_read_only_tool)
DESCRIPTION
arguments: {"type":"object","properties":{"id":{"type":"integer"},"title":{"$ref":"#/$defs/Used"}},\
"required":["id"],"$defs":{"Used":{"type":"string"}}}

Error: there is no tool add. Did you mean shop__add?\
""")
        assert ask.text("tersely_describe_tools", query="remove a parcel").startswith("crm__delete_parcel_")

        call, read = partial(ask.text, "tersely_call_tool"), partial(ask.text, "tersely_call_read_only_tool")
        assert read(name="crm__get_invoice_0", arguments={"id": 1}) == 'get_invoice_0 got {"id": 1}'
        assert call(name="crm__delete_invoice_1", arguments='{"id": 1}') == 'delete_invoice_1 got {"id": 1}'
        assert "does not say that it only reads" in read(name="crm__delete_invoice_1", arguments={"id": 1})
        assert "does not say that it only reads" in read(name="shop__add", arguments={"a": 1, "b": 2})
        for wrong in ({}, {"id": "one"}, {"id": 1, "force": True}):
            refusal = call(name="crm__delete_invoice_1", arguments=wrong)
            assert "The call was not made" in refusal and '"required":["id"]' in refusal
        assert call(name="shop__list_orders").startswith("table of 30 rows")
        call(name="shop__crash")
        assert ask("list_tools").tools == listed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON: Expecting property name enclosed in double quotes: line 1"),
        ('{"servers": {}}', '"mcpServers" must hold an object'),
        ('{"mcpServers": {"a": {}}}', 'mcpServers.a must have either "command" or "url"'),
        (
            '{"mcpServers": {"a": {"command": "x", "args": "-y"}}}',
            "mcpServers.a.args must be a list of strings",
        ),
        ('{"mcpServers": {"a": {"url": "ftp://x"}}}', "mcpServers.a.url must start with http"),
        ('{"mcpServers": {"a": {"comand": "x"}}}', "mcpServers.a.comand is not known. Did you mean command?"),
        (
            '{"mcpServers": {"a": {"command": "x", "denyTools": ["rm"]}}}',
            "mcpServers.a.denyTools is not known",
        ),
        ('{"mcpServers": {"a b": {"command": "x"}, "a.b": {"command": "x"}}}', "mcpServers.a.b would give"),
    ],
)
def test_a_bad_file_is_refused_by_its_key(tmp_path, text, cause):
    (tmp_path / "mcp.json").write_text(text)
    done = CliRunner().invoke(main, ["mcp", "--config", str(tmp_path / "mcp.json")])
    assert done.exit_code == 1 and cause in done.output


def relayed(tmp_path, server):
    return [
        "-m",
        "tersely",
        "mcp",
        "--store",
        str(tmp_path / "s.db"),
        "--",
        server["command"],
        *server["args"],
    ]


def read_and_expand(body):
    seen = results(body["messages"])
    name = next(
        name for tool in body["tools"] if (name := tool["function"]["name"]).endswith("tersely_expand")
    )
    if len(seen) == 1:
        return Turn(calls=[(name, {"ref": ref_in(str(seen[0])), "lines": "400"})])
    return str(seen[-1]) if seen else Turn(calls=[("read_log", {})])


async def run_with_agents_sdk(url, commands, has_adapter):
    import openai
    from agents import Agent, OpenAIChatCompletionsModel, Runner
    from agents.mcp import MCPServerManager, MCPServerStdio

    from tersely.integrations.openai_agents import tersely_config

    settings = [{"command": sys.executable, "args": arguments, "env": ENV} for arguments in commands]
    servers = [
        MCPServerStdio(each, name=str(n), client_session_timeout_seconds=120)
        for n, each in enumerate(settings)
    ]
    async with (
        MCPServerManager(servers, connect_timeout_seconds=120),
        openai.AsyncOpenAI(base_url=url, api_key="t") as client,
    ):
        agent = Agent(name="a", model=OpenAIChatCompletionsModel("m", client), mcp_servers=servers)
        return (
            await Runner.run(agent, "Read.", run_config=tersely_config(agent) if has_adapter else None)
        ).final_output


async def run_with_pydantic_ai(url, commands, has_adapter):
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from tersely.integrations.pydantic_ai import TerselyCapability

    transports = [
        StdioTransport(sys.executable, arguments, env=ENV, keep_alive=False) for arguments in commands
    ]
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="t"))
    toolsets = [MCPToolset(transport, init_timeout=120) for transport in transports]
    return (
        await Agent(model, toolsets=toolsets, capabilities=[TerselyCapability()] * has_adapter).run("Read.")
    ).output


@slow
@pytest.mark.parametrize("has_adapter", [False, True])
@pytest.mark.parametrize("run", [run_with_agents_sdk, run_with_pydantic_ai])
def test_two_relays_in_one_framework_need_no_option(server, catalog, tmp_path, run, has_adapter):
    from support.shop_server import LOG

    server.script = read_and_expand
    commands = [relayed(tmp_path, catalog(2)), relayed(tmp_path, SHOP)]
    assert LOG.split("\n")[399] in asyncio.run(run(server.url + "/v1", commands, has_adapter))
    names = [tool["function"]["name"] for tool in server.bodies[0]["tools"]]
    assert sum(name.endswith("tersely_expand") for name in names) == (1 if has_adapter else 2)
