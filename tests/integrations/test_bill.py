"""The bill from the provider's own usage, the shadow and the holdout, and the span of a request."""

import gzip
import json
import subprocess
import sys

import httpx2
import pytest
from click.testing import CliRunner
from inline_snapshot import snapshot
from support.histories import FORMATS, MESSAGES_KEYS, history, many_tools, notes, orders, results
from support.provider_formats import size
from support.providers import Turn
from support.proxy import PATHS, PATIENCE, ProxyProcess, RawUpstream
from support.sdk_calls import ask

import tersely
from tersely.cli import main
from tersely.integrations.proxy import running

CLAUDE = "claude-sonnet-4-6"
CALLS = [("orders", {"page": n}, orders(40, 100 * n)) for n in range(5)]
MARK = {"cache_control": {"type": "ephemeral"}}


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def stats(*options):
    done = CliRunner().invoke(main, ["stats", *options], catch_exceptions=False)
    return json.loads(done.output) if options else done.output


def billed(proxy, part):
    return {key[3]: round(tokens) for key, tokens in proxy.saving.bill.items() if key[2] == part}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("provider", FORMATS)
def test_usage_is_read_in_every_format(server, provider, stream):
    server.script = [Turn('It says "usage": {"input_tokens": 5, "prompt_tokens": 5}.')]
    with running(server.url, tersely.StableCompressor()) as proxy:
        if provider == "bedrock":  # without the SDK, whose signature would keep it from being read
            body = {"messages": history(CALLS[0], provider=provider)}
            httpx2.post(proxy.url + PATHS[provider] + "-stream" * stream, json=body).raise_for_status()
        else:
            list(ask(provider, proxy.url, history(CALLS[0], provider=provider), stream=stream))
    sent = sum(tokens for key, tokens in proxy.saving.bill.items() if key[2].startswith(("Results", "The ")))
    assert sent == pytest.approx(size(server.bodies[0]))
    assert billed(proxy, "requests") == {"reported": 1}
    assert billed(proxy, "replies")["output"] > 0


def play(bodies, usage, *, encode=False, **options):
    """`usage` is a function of the tokens in a request and in the one before."""
    sizes = [0]

    def answer(request):
        body = json.loads(request.body)
        texts = [
            body.get("system", ""),
            json.dumps(body.get("tools", ""), separators=",:"),
            *results(body["messages"]),
        ]
        sizes.append(sum(map(tersely.count_tokens, map(str, texts))) + 10 * len(body["messages"]))
        reply = json.dumps(
            {"usage": usage(sizes[-1], sizes[-2]) | {"output_tokens": 20}} if usage else {}
        ).encode()
        request.reply(200, [("content-encoding", "gzip")] * encode, gzip.compress(reply) if encode else reply)

    with RawUpstream() as upstream, httpx2.Client(timeout=PATIENCE) as client:
        upstream.answer = answer
        with running(upstream.url, tersely.StableCompressor(), command="proxy", **options) as proxy:
            for body in bodies:
                client.post(proxy.url + PATHS["anthropic"], content=json.dumps(body))
        return proxy, [request.body for request in upstream.requests]


def cached(now, before):
    before = before if before < now else 0
    return {"input_tokens": 0, "cache_read_input_tokens": before, "cache_creation_input_tokens": now - before}


def uncached(now, before):
    return {"input_tokens": now}


def conversation(task="Sum them up.", **rest):
    requests = (history(*CALLS[:end], provider="anthropic", task=task) for end in range(6))
    return [{"model": CLAUDE, "system": notes(120), "messages": messages, **rest} for messages in requests]


def test_the_bill_is_in_dollars_by_part_and_ends_with_a_step():
    tools = [
        {"name": t["name"], "description": t["description"], "input_schema": t["inputSchema"]}
        for t in many_tools(70)
    ]
    play(conversation(tools=tools, **MARK), cached, encode=True)
    data = stats("--json")
    [row] = data["commands"]
    assert (data["prices"]["unit"], row["bill"]["requests_with_usage"]) == ("USD", 6)
    assert sum(part["bill"] for part in data["parts"]) == pytest.approx(row["bill"]["after"], abs=1e-5)
    assert stats().split("\n\n", 2)[2] == snapshot("""\
The input bill is for             Cost   Share
Tool definitions               $0.0810   80.9%
System prompt                 $0.00945    9.4%
Results of orders             $0.00935    9.3%
The model's own messages     $0.000218    0.2%
The user's messages         $0.0000620    0.1%
All                             $0.100  100.0%

Tokens: input as it would have been without tersely. Saved: net of expansions.
Share: of whole requests, where a result counts each time it is sent. Bill: of the input
  bill.
What was sent is priced from the provider's own usage for 6 of 6 requests, and estimated
  for any others. What was not sent, and so each saving, is an estimate.

The step that would save most, an estimated 65% of this bill: load tool definitions on
  demand, with defer_tools or `tersely mcp --config FILE --on-demand`.
""")


@pytest.mark.parametrize("usage", [uncached, None], ids=["reported", "estimated"])
def test_requests_without_marks_are_priced_as_they_were(usage):
    proxy, _ = play(conversation(), usage)
    assert billed(proxy, "without tersely").keys() == {"plain"}
    data = stats("--json")
    assert data["commands"][0]["bill"]["saved_ratio"] == pytest.approx(
        data["commands"][0]["saved_ratio"], abs=0.02
    )
    assert "turn the prompt cache on" in data["next_step"]


def test_a_time_in_the_system_prompt_is_priced_as_a_miss_here_and_in_replay():
    bodies = [
        body | {"system": f"It is 10:0{n}.\n{body['system']}"} for n, body in enumerate(conversation(**MARK))
    ]
    proxy, _ = play(bodies, None)
    assert billed(proxy, "without tersely").keys() == {"written"}
    assert "keep the start of each request the same" in stats("--json")["next_step"]

    for given, code in (
        (bodies, "cache-broken: The prompt cache was lost: line 1 "),
        (conversation(), "cache-off"),
    ):
        done = CliRunner().invoke(main, ["replay", "--json"], input="\n".join(map(json.dumps, given)))
        replayed = json.loads(done.stdout)
        assert [strategy["cached_tokens"] for strategy in replayed["strategies"][:2]] == [0, 0]
        assert [warning[: len(code)] for warning in replayed["warnings"]] == [code]
        assert sum(part["bill"] for part in replayed["parts"]) == pytest.approx(
            replayed["strategies"][0]["bill"]
        )


def test_the_marks_that_we_add_count_as_our_saving():
    proxy, _ = play(conversation(), cached, cache=True)
    assert billed(proxy, "without tersely").keys() == {"plain"}
    assert stats("--json")["commands"][0]["bill"]["saved_ratio"] > 0.7


def test_a_shadow_sends_every_byte_as_it_came_and_predicts_the_real_saving():
    bodies = conversation(**MARK)
    assert play(bodies, cached, shadow=True)[1] == [json.dumps(body).encode() for body in bodies]
    play(bodies, cached)
    real, shadow = stats("--json")["commands"]
    assert (shadow["command"], shadow["tokens_saved"]) == ("shadow", real["tokens_saved"])
    assert shadow["bill"]["saved_ratio"] == pytest.approx(real["bill"]["saved_ratio"], abs=0.02)


def test_a_shadow_puts_nothing_on_record(server):
    with ProxyProcess(server.url, "--shadow") as proxy:
        proxy.post(PATHS["openai"], json.dumps({"messages": history(*CALLS)}))
        assert proxy.metric("tersely_billed_tokens_total", tersely="without", kind="plain", source="reported")
        assert not proxy.store_path.exists()


def test_a_holdout_leaves_the_same_whole_conversations_alone_on_every_replica():
    def left_alone(numbers):
        runs = [conversation(f"Task {n}.", **MARK)[: 3 + n % 2] for n in numbers]
        sent = iter(play([body for run in runs for body in run], cached, holdout=0.5)[1])
        same = [[next(sent) == json.dumps(body).encode() for body in run][1:] for run in runs]
        assert all(len(set(each)) == 1 for each in same)
        return [each[0] for each in same]

    few = left_alone(range(10))
    assert "too few to tell" in stats() and stats("--json")["holdout"]["cost"] is None
    many = left_alone(range(70))
    assert many[:10] == few
    trial = stats("--json")["holdout"]
    assert (trial["conversations"], trial["held_out"]) == (many.count(False), many.count(True))
    assert trial["cost"]["interval"][1] < 0
    assert trial["requests"]["interval"][0] < 0 < trial["requests"]["interval"][1]


SPANS = """
import json, sys, httpx2, openai, tersely
from tersely.integrations.proxy import running

body = json.loads(sys.stdin.read())
with running(sys.argv[1], tersely.StableCompressor()) as proxy:
    httpx2.post(proxy.url + "/v1/chat/completions", json=body)
assert "opentelemetry" not in sys.modules

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export

trace.set_tracer_provider(provider := TracerProvider())
exporter = export.ConsoleSpanExporter(formatter=lambda span: span.to_json(None) + "\\n")
provider.add_span_processor(export.SimpleSpanProcessor(exporter))
parent = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"}
with running(sys.argv[1], tersely.StableCompressor()) as proxy:
    httpx2.post(proxy.url + "/v1/chat/completions", json=body, headers=parent)
tersely.wrap(openai.OpenAI(base_url=sys.argv[1] + "/v1", api_key="test")).chat.completions.create(**body)
"""


@pytest.mark.slow
def test_one_span_for_each_request_and_no_text_in_it(server):
    body = json.dumps({"model": "gpt-5.6", MESSAGES_KEYS["openai"]: history(CALLS[0])})
    printed = subprocess.check_output([sys.executable, "-c", SPANS, server.url], input=body, text=True)
    spans = [span for span in map(json.loads, printed.splitlines()) if "tersely.cuts" in span["attributes"]]
    assert [span["name"] for span in spans] == ["chat gpt-5.6"] * 2
    assert spans[0]["parent_id"] == "0x" + "b" * 16
    assert spans[0]["attributes"] == snapshot(
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "gpt-5.6",
            "tersely.results.input_tokens": 1482,
            "tersely.results.output_tokens": 422,
            "tersely.tokens_saved": 1060,
            "tersely.cuts": 0,
            "tersely.warnings": [],
            "gen_ai.usage.input_tokens": 293,
            "gen_ai.usage.output_tokens": 9,
            "gen_ai.usage.cache_read.input_tokens": 0,
            "gen_ai.usage.cache_creation.input_tokens": 0,
            "gen_ai.provider.name": "openai",
        }
    )
    assert "ORD-" not in printed and "went wrong" not in printed
