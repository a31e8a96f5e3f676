"""Any stage in the proxy, its settings, and what it says when it cannot cut."""

import json
import subprocess
import sys
import threading
from types import SimpleNamespace

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.histories import exchange, history, notes, orders, ref_in, reports, results
from support.proxy import PATHS, PATIENCE, ProxyProcess, RawUpstream
from support.stand_ins import Summariser

import tersely
from tersely.integrations.proxy import running
from tersely.integrations.proxy._splice import splice

pytestmark = pytest.mark.slow

CHAT = PATHS["openai"]
EXPAND = tersely.ExpandTool(tersely.MemoryStore()).definition("openai")
OTHER_TOOL = {"type": "function", "function": {"name": "notes"}}


@pytest.fixture
def upstream():
    with RawUpstream() as server:
        server.answer = lambda request: request.reply(body=request.body)
        yield server


def through(upstream, stage, *bodies, **options):
    """Each body as the upstream got it."""
    with running(upstream.url, stage, **options) as proxy, httpx2.Client(timeout=PATIENCE) as client:
        texts = (body if isinstance(body, str) else json.dumps(body) for body in bodies)
        return [client.post(proxy.url + CHAT, content=text).text for text in texts]


class Own:
    """It has only `process`, and its lock cannot be pickled."""

    def __init__(self, edit):
        self.edit, self.lock = edit, threading.Lock()

    def process(self, messages):
        return SimpleNamespace(messages=self.edit(messages))


ONE, TWO = '{"role" : "user", "content":"caf\\u00e9"}', '{"role":"user", "n":1.10, "content":"two"}'
ADDED = '{"role":"user","content":"added"}'


def edit_in_place(messages):
    messages[1]["content"] = "2"
    return messages


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda messages: messages[1:], TWO),
        (lambda messages: [], ""),
        (lambda messages: [json.loads(ADDED), *messages], f"{ADDED},{ONE},{TWO}"),
        (lambda messages: [{**messages[1], "content": "2"}], '{"role":"user","n":1.10,"content":"2"}'),
        (lambda messages: json.loads(json.dumps(messages)), f"{ONE} , {TWO}"),
        (edit_in_place, f"{ONE} , {TWO.replace('two', '2')}"),
        (lambda messages: [object()], f"{ONE} , {TWO}"),
        (lambda messages: 1 / 0, f"{ONE} , {TWO}"),
    ],
    ids=["drops", "drops all", "adds", "drops and edits", "copies", "edits in place", "not JSON", "raises"],
)
def test_what_a_stage_leaves_keeps_its_bytes(upstream, edit, expected):
    request = '{"top_p": 0.50, "messages": [%s], "seed" :12345678901234567891}'
    assert through(upstream, Own(edit), request % f"{ONE} , {TWO}") == [request % expected]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | st.text('a"]\\é', max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 1]))
def test_a_splice_reads_as_the_new_value(old, new, indent):
    text = json.dumps(old, indent=indent)
    spliced = json.loads(splice(text, old, new) or text)
    assert json.dumps(spliced, sort_keys=True) == json.dumps(new, sort_keys=True)


def test_the_compactor_and_the_manager_work_in_the_proxy(upstream):
    def stage():
        manager = tersely.CompressionManager(model=Summariser("It went well."), compress_after=6)
        return tersely.Pipeline(tersely.ContextCompactor(max_context_tokens=3000, reserve_tokens=0), manager)

    body = {"messages": reports(12)}
    [sent] = map(json.loads, through(upstream, stage(), body))
    assert sent == stage().process_request(body).body and len(sent["messages"]) < len(body["messages"])


def test_what_is_no_stage_is_refused_before_anything_starts(upstream):
    with pytest.raises(tersely.ConfigError, match="must be a stage"), running(upstream.url, "compress"):
        pass


STAGES = """
import threading, types, tersely

class Numbering:
    def __init__(self):
        self.lock, self.count = threading.Lock(), 0

    def process(self, messages):
        self.count += 1
        return types.SimpleNamespace(messages=[*messages, {"role": "user", "content": str(self.count)}])

in_memory = tersely.StableCompressor(tersely.MemoryStore(), result_budget=100)
"""


def test_one_stage_from_the_command_line_sees_small_and_large_bodies(upstream):
    with ProxyProcess(upstream.url, "--stage", "mine:Numbering", files={"mine.py": STAGES}) as proxy:
        bodies = (json.dumps({"messages": history(("notes", {}, notes(n)))}) for n in (3, 5000, 3))
        assert [proxy.post(CHAT, body).json()["messages"][-1]["content"] for body in bodies] == [
            "1",
            "2",
            "3",
        ]


def test_a_store_in_memory_works_for_a_large_body(upstream):
    body = json.dumps({"messages": history(("notes", {}, notes(5000))), "tools": [EXPAND]})
    with ProxyProcess(upstream.url, "--stage", "mine:in_memory", files={"mine.py": STAGES}) as proxy:
        assert ref_in(proxy.post(CHAT, body).text) and "WARNING" not in proxy.log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--stage", "mine"], "takes MODULE:NAME"),
        (["--stage", "absent:stage"], "No module named 'absent'"),
        (["--stage", "mine:absent"], "has no attribute 'absent'"),
        (["--stage", "mine:types"], "must be a stage"),
        (
            ["--stage", "mine:Numbering", "--result-budget", "99"],
            "--result-budget cannot be used with --stage",
        ),
        (["--no-disk", "--store", "cuts.db"], "--store cannot be used with --no-disk"),
        (["--tls", "mine.py", "mine.py"], "as certificate and key"),
        ([], "Did you mean 'result_budget'?"),
    ],
)
def test_a_wrong_stage_or_setting_is_named_at_once(upstream, tmp_path, arguments, cause):
    (tmp_path / "mine.py").write_text(STAGES)
    (tmp_path / "tersely.toml").write_text("" if arguments else "resultbudget = 99")
    command = [
        sys.executable,
        "-m",
        "tersely",
        "proxy",
        "--upstream",
        upstream.url,
        "--port",
        "0",
        *arguments,
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, cwd=tmp_path)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr


def test_the_settings_file_sets_budgets_and_exclusions(upstream):
    file = 'result_budget = 600\nexclude_tools = ["exact"]\n[tool_budgets]\nshort = 100'
    messages = history(*((tool, {}, notes(300, tool)) for tool in ("short", "other", "exact")))
    with ProxyProcess(upstream.url, files={"tersely.toml": file}) as proxy:
        sent = proxy.post(CHAT, json.dumps({"messages": messages, "tools": [EXPAND]})).json()["messages"]
    short, other, exact = results(sent)
    assert tersely.count_tokens(short) <= 100 < tersely.count_tokens(other) <= 600
    assert exact == notes(300, "exact")


def test_nothing_is_kept_on_disk_if_so_asked(upstream):
    messages = history(("orders", {}, orders(9)), ("notes", {}, notes(300)))
    with ProxyProcess(upstream.url, "--no-disk") as proxy:
        sent = proxy.post(CHAT, json.dumps({"messages": messages, "tools": [EXPAND]})).json()["messages"]
        proxy.stop()
        assert [path.name for path in proxy.folder.iterdir()] == ["log"]
        assert "cannot-cut" in proxy.log and "no store" in proxy.log
    assert results(sent) == [tersely.compress(orders(9)).text, notes(300)]


def said_about(upstream, *bodies):
    warnings = []
    stage = tersely.StableCompressor(tersely.MemoryStore(), result_budget=500)
    through(upstream, stage, *bodies, on_warning=warnings.append)
    return [warning.message for warning in warnings if warning.code == "cannot-cut"]


@pytest.mark.parametrize(
    ("task", "result", "cause"),
    [
        ("Go.", notes(300), "does not offer tersely_expand"),
        ("Go.", notes(300) + "tersely_expand", "does not offer tersely_expand"),
        ("These tools load on demand: mcp__tersely__tersely_expand", notes(300), "has not loaded it"),
        ("Deferred tool namespaces:\n- mcp__tersely", notes(300), "has not loaded it"),
    ],
    ids=["absent", "only read about", "deferred", "its server deferred"],
)
def test_it_says_once_why_it_cannot_cut(upstream, task, result, cause):
    body = {"messages": history(("notes", {}, result), task=task), "tools": [OTHER_TOOL]}
    [said] = said_about(upstream, body, body)
    assert cause in said


def test_it_says_nothing_while_there_is_nothing_to_cut(upstream):
    assert said_about(upstream, {"messages": history(("notes", {}, notes(3))), "tools": [OTHER_TOOL]}) == []


def test_to_offer_no_expand_tool_is_no_mistake_unless_a_budget_was_given(upstream):
    with ProxyProcess(upstream.url) as proxy:
        proxy.post(CHAT, json.dumps({"messages": history(("notes", {}, notes(300)))}))
        assert "WARNING" not in proxy.log


def test_it_notices_an_expand_tool_on_another_store(upstream):
    messages = history(("notes", {}, notes(300)))
    arguments = {"ref": tersely.MemoryStore().put(notes(300))}
    answer = tersely.ExpandTool(tersely.MemoryStore()).handle(arguments)
    later = messages + exchange("openai", 1, ("tersely_expand", arguments, answer))
    [said] = said_about(upstream, *({"messages": m, "tools": [EXPAND]} for m in (messages, later)))
    assert "the same --store" in said
