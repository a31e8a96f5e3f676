"""`tersely mcp` between the official client and real servers, each in its own process."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import openai
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types
from support.histories import ref_in
from support.investigation import (
    EXPAND,
    HIDDEN_LINE,
    LOG,
    ORDERS,
    QUESTION,
    results,
)
from support.providers import FakeProvider
from support.proxy import ProxyProcess, eventually

import tersely

pytestmark = pytest.mark.slow

TERSELY = [sys.executable, "-m", "tersely"]
SHOP = [sys.executable, "-m", "support.shop_server"]


def relay(store, *arguments):
    return [*TERSELY, "mcp", "--store", str(store), *arguments]


@contextmanager
def connect(command, **options):
    """Yields a function that calls a method of the official client and waits for its answer."""
    # Relays of one host that share this folder give way to each other's expand tool.
    data = tempfile.mkdtemp(dir=os.path.dirname(os.environ["XDG_DATA_HOME"]))
    settings = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), "XDG_DATA_HOME": data}
    server = StdioServerParameters(command=command[0], args=command[1:], env=settings)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, read_timeout_seconds=120, **options)) as client,
    ):

        def ask(method, *arguments, **named):
            return portal.call(partial(getattr(client, method), *arguments, **named))

        ask.client = client
        yield ask


def text_of(ask, tool, **arguments):
    result = ask("call_tool", tool, arguments)
    assert not result.is_error
    [block] = result.content
    return block.text


def tools_of(ask):
    return {tool.name: tool for tool in ask("list_tools").tools}


async def give_name(context, params):
    return types.ElicitResult(action="accept", content={"name": params.message})


@pytest.fixture(scope="module", params=["auto", "legacy"])
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def direct(mode):
    with connect(SHOP, mode=mode) as ask:
        yield ask


@pytest.fixture(scope="module")
def shop(mode, tmp_path_factory):
    store = tmp_path_factory.mktemp("mcp") / "cuts.db"
    with connect(relay(store, "--", *SHOP), mode=mode, elicitation_callback=give_name) as ask:
        yield ask


@pytest.fixture
def store(tmp_path):
    return tmp_path / "cuts.db"


def test_the_listing_gains_the_expand_tool_and_loses_only_output_schemas(shop, direct):
    tools, own = tools_of(shop), tools_of(direct)
    assert tools.pop(EXPAND).annotations.read_only_hint
    assert tools.pop("show_orders") == own.pop("show_orders")
    assert own["read_log"].output_schema
    assert tools == {name: tool.model_copy(update={"output_schema": None}) for name, tool in own.items()}


def test_a_long_result_is_cut_and_can_be_expanded(shop):
    cut = text_of(shop, "read_log")
    assert tersely.count_tokens(cut) <= 2000
    assert "ERROR disk /dev/sdb1 is read-only" in cut
    assert HIDDEN_LINE not in cut
    assert text_of(shop, EXPAND, ref=ref_in(cut), lines="700").strip() == HIDDEN_LINE
    assert text_of(shop, "read_log") == cut  # never a pointer: the host may have dropped the first


@pytest.mark.parametrize(
    ("tool", "value"), [("list_orders", ORDERS), ("page_of_orders", {"total": 30, "orders": ORDERS})]
)
def test_no_structured_copy_is_left_beside_a_table(shop, direct, tool, value):
    assert direct("call_tool", tool).structured_content
    result = shop("call_tool", tool)
    [block] = result.content
    assert "table of 30 rows" in block.text
    assert (json.loads(tersely.to_json(block.text)), result.structured_content) == (value, None)


def test_what_only_the_structured_copy_holds_becomes_text(shop):
    result = shop("call_tool", "count_orders")
    summary, data = result.content
    assert (summary.text, result.structured_content) == ("Found 30.", None)
    assert json.loads(tersely.to_json(data.text)) == {"orders": ORDERS}


def test_what_is_not_text_for_the_model_is_left_alone(shop, direct):
    result, own = shop("call_tool", "chart"), direct("call_tool", "chart")
    assert ref_in(result.content.pop(1).text)
    del own.content[1]
    assert result == own


@pytest.mark.parametrize(
    "call",
    [
        ("call_tool", "add", {"a": 1, "b": 2}),
        ("call_tool", "add", {"a": "one"}),
        ("call_tool", "fail"),
        ("call_tool", "no_such_tool"),
        ("call_tool", "show_orders"),
        ("call_tool", "read_file", {"path": "shop.py"}),
        ("list_resources",),
        ("read_resource", "shop://log"),
        ("list_prompts",),
        ("get_prompt", "review", {"topic": "café"}),
    ],
    ids=str,
)
def test_small_results_errors_source_files_and_all_else_are_forwarded(shop, direct, call):
    shop("list_tools")
    assert shop(*call) == direct(*call)


def test_the_server_introduces_itself(shop, direct):
    for name in ("server_info", "server_capabilities", "protocol_version"):
        assert getattr(shop.client, name) == getattr(direct.client, name)
    assert shop.client.instructions == "Ask about orders."


def test_a_protocol_error_is_forwarded(shop):
    with pytest.raises(MCPError) as caught:
        shop("call_tool", "refuse")
    assert caught.value.error == types.ErrorData(code=-32042, message="Not today.", data={"retry": 3})


def test_the_server_can_ask_the_client_and_report_progress(shop):
    progress = []

    async def on_progress(done, total, message):
        progress.append((done, total))

    assert shop("call_tool", "greet", progress_callback=on_progress).content[0].text == "Hello, Who are you?."
    assert eventually(lambda: progress) == [(1, 2)]


@pytest.mark.parametrize(
    ("arguments", "advice"), [({"ref": "r123456789012345"}, "Run the tool again"), (None, "JSON object")]
)
def test_a_wrong_expansion_is_a_tool_error(shop, arguments, advice):
    result = shop("call_tool", EXPAND, arguments)
    assert result.is_error
    assert advice in result.content[0].text


def test_keep_structured_exclude_tool_and_prefix(store):
    options = ["--keep-structured", "--exclude-tool", "page_of_orders", "--prefix", "shop"]
    with connect(relay(store, *options, "--result-budget", "200", "--", *SHOP)) as ask:
        tools, result = tools_of(ask), ask("call_tool", "read_log")
        assert tools["read_log"].output_schema
        assert result.structured_content == {"result": LOG}
        assert tersely.count_tokens(cut := result.content[0].text) <= 200
        assert text_of(ask, f"shop_{EXPAND}", ref=ref_in(cut), lines="700").strip() == HIDDEN_LINE
        assert json.loads(text_of(ask, "page_of_orders"))["orders"] == ORDERS


def test_lossless_cuts_nothing_and_adds_no_tool(store):
    with connect(relay(store, "--lossless", "--exclude-tool", "list_orders", "--", *SHOP)) as ask:
        tools = tools_of(ask)
        assert EXPAND not in tools
        assert text_of(ask, "read_log") == tersely.compress(LOG).text
        assert tools["list_orders"].output_schema
        assert ask("call_tool", "list_orders").structured_content == {"result": ORDERS}


def test_a_server_with_its_own_expand_tool_keeps_it_and_its_answers(store, tmp_path):
    inner = relay(tmp_path / "inner.db", "--", *SHOP)
    with connect(relay(store, "--", *inner)) as ask:
        assert {EXPAND, f"server_{EXPAND}"} <= tools_of(ask).keys()
        ref = ref_in(text_of(ask, "read_log"))
        expected = tersely.expand(tersely.SQLiteStore(tmp_path / "inner.db"), ref, lines="890-912")
        assert text_of(ask, f"server_{EXPAND}", ref=ref, lines="890-912") == expected


def test_a_call_that_kills_the_server_fails_with_the_cause(store):
    with connect(relay(store, "--", *SHOP)) as ask, pytest.raises(MCPError, match="exited with status 3"):
        ask("call_tool", "crash")


def test_without_a_command_the_expand_tool_is_served_alone(store, mode):
    ref = tersely.SQLiteStore(store, namespace="a").put("Starting\nError: no disk\n")
    foreign = tersely.SQLiteStore(store, namespace="b").put("billing retry plan")
    with connect(relay(store, "--namespace", "a"), mode=mode) as ask:
        assert list(tools_of(ask)) == [EXPAND]
        assert text_of(ask, EXPAND, ref=ref, lines="2").strip() == "Error: no disk"
        assert ask("call_tool", EXPAND, {"ref": foreign}).is_error
        with pytest.raises(MCPError, match="Unknown tool 'read_log'"):
            ask("call_tool", "read_log")


def test_it_expands_what_the_proxy_cut_and_the_proxy_leaves_the_expansion_alone(store):
    name = f"mcp__tersely__{EXPAND}"
    messages = [{"role": "user", "content": QUESTION}]

    def send(tool, arguments, output):
        call = {
            "id": "c1",
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(arguments)},
        }
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "c1", "content": output})
        tools = [{"type": "function", "function": {"name": name, "parameters": schema}}]
        client.chat.completions.create(model="m", messages=messages, tools=tools)
        return results(server.bodies[-1])[-1]

    with FakeProvider() as server, connect(relay(store)) as ask:
        schema = tools_of(ask)[EXPAND].input_schema
        with ProxyProcess(server.url, "--store", str(store)) as proxy:
            client = openai.OpenAI(base_url=proxy.url + "/v1", api_key="test")
            wanted = {"ref": ref_in(send("read_log", {}, LOG)), "lines": "890-912"}
            expansion = text_of(ask, EXPAND, **wanted)
            assert expansion.splitlines() == LOG.splitlines()[889:]
            assert send(name, wanted, expansion) == expansion


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_in_front_of_the_published_git_server(store, tmp_path, mode):
    def git(*arguments):
        own = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=repository, env=own, check=True, capture_output=True
        )

    (repository := tmp_path / "repository").mkdir()
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    for number in range(9):
        lines = LOG.splitlines(keepends=True)[100 * number : 100 * number + 100]
        (repository / f"day_{number}.log").write_text("".join(lines))
    git("add", ".")

    server, where = [sys.executable, "-m", "mcp_server_git"], {"repo_path": str(repository)}
    with (
        connect(server, mode=mode) as own,
        connect(relay(store, "--result-budget", "2000", "--", *server), mode=mode) as ask,
    ):
        assert list(tools_of(ask)) == [*tools_of(own), EXPAND]
        assert text_of(ask, "git_log", **where) == text_of(own, "git_log", **where)
        cut = text_of(ask, "git_diff_staged", **where)
        assert tersely.count_tokens(cut) <= 2000
        assert re.findall(r"(?m)^diff (\S+)", cut) == [f"day_{number}.log" for number in range(9)]
        assert HIDDEN_LINE in text_of(ask, EXPAND, ref=ref_in(cut), grep="request 7699")
        assert tersely.SQLiteStore(store).get(ref_in(cut)) == text_of(own, "git_diff_staged", **where)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "no-such-server"], "Cannot start the MCP server 'no-such-server'"),
        (["--", "no-such-server --flag"], "as separate arguments"),
        (["--", "http://127.0.0.1:1/mcp"], "not a URL"),
        (["--lossless"], "--lossless needs a COMMAND"),
        (["--prefix", "a b"], "The prefix must be"),
        (["--result-budget", "10", "--", *SHOP], "at least 50"),
    ],
)
def test_a_wrong_argument_is_named(store, arguments, cause):
    done = subprocess.run(relay(store, *arguments), input="", capture_output=True, text=True, timeout=120)
    assert done.returncode != 0
    assert done.stdout == ""
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
