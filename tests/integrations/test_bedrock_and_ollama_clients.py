"""wrap() on boto3 and on Ollama's SDK, against a loopback server."""

import asyncio
import copy
import json
from contextlib import closing

import boto3
import ollama
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from support.histories import edits, history, notes, orders, ref_in, results, said
from support.providers import Failure, Turn
from support.sdk_calls import bedrock_client

import tersely

TABLE = tersely.compress(orders(30)).text


def of_orders(provider):
    return history(("list_orders", {}, orders(30)), provider=provider)


@pytest.fixture
def bedrock(server):
    with closing(bedrock_client(server.url)) as client:
        yield client


def test_boto3_signs_the_compressed_request(server, bedrock):
    messages, reports = of_orders("bedrock"), []
    client = tersely.wrap(bedrock, on_report=reports.append)
    assert client.converse(modelId="m", messages=messages)["output"]["message"]["content"] == [{"text": "ok"}]
    [sent] = server.requests
    assert (results(sent.body["messages"]), messages) == ([TABLE], of_orders("bedrock"))
    assert reports[0].compression_summary.tokens_saved > 0

    names = sent.headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    again = AWSRequest("POST", server.url + sent.path, {n: sent.headers[n] for n in names}, sent.raw)
    again.context["timestamp"] = sent.headers["x-amz-date"]
    signer = SigV4Auth(Credentials("test", "test"), "bedrock", "us-east-1")
    signature = signer.signature(signer.string_to_sign(again, signer.canonical_request(again)), again)
    assert sent.headers["authorization"].endswith(f"Signature={signature}")


def test_boto3s_stream_and_count_are_compressed_once_and_the_original_is_left_alone(server, bedrock):
    messages, reports, seen = of_orders("bedrock"), [], []
    client = tersely.wrap(tersely.wrap(bedrock, on_report=reports.append))
    client.meta.events.register(
        "before-parameter-build", lambda params, **_: seen.extend(results(params.get("messages", [])))
    )
    events = list(client.converse_stream(modelId="m", messages=messages)["stream"])
    with pytest.raises(client.exceptions.ClientError, match="404"):  # the server does not count
        client.count_tokens(modelId="m", input={"converse": {"messages": messages}})
    bedrock.converse(modelId="m", messages=messages)
    streamed, counted, plain = server.bodies
    assert events[1]["contentBlockDelta"]["delta"] == {"text": "ok"}
    assert results(streamed["messages"]) == results(counted["input"]["converse"]["messages"]) == [TABLE]
    assert results(plain["messages"]) == seen[:1] == [orders(30)]
    assert (type(client), len(reports)) == (type(bedrock), 1)


def test_a_client_of_another_aws_service_is_refused(server):
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    with (
        closing(boto3.client("sts", endpoint_url=server.url, region_name="us-east-1", **keys)) as client,
        pytest.raises(tersely.ConfigError, match="bedrock-runtime"),
    ):
        tersely.wrap(client)


@pytest.mark.parametrize("stream", [False, True])
def test_both_of_ollamas_clients(server, stream):
    messages = [ollama.Message(**message) for message in of_orders("ollama")]
    given = copy.deepcopy(messages)

    async def ask():
        async with tersely.wrap(ollama.AsyncClient(host=server.url)) as client:
            reply = await client.chat("m", messages, stream=stream)
            return [part async for part in reply] if stream else [reply]

    with ollama.Client(host=server.url) as plain:
        reply = tersely.wrap(tersely.wrap(plain)).chat("m", messages, stream=stream)
        parts = [*(reply if stream else [reply]), *asyncio.run(ask())]
        plain.chat("m", messages)
        server.script = [Failure(500)]
        with pytest.raises(ollama.ResponseError):
            tersely.wrap(plain).chat("m", messages)
    assert "".join(part.message.content for part in parts) == "okok"
    assert [results(body["messages"]) for body in server.bodies[:3]] == [[TABLE], [TABLE], [orders(30)]]
    assert messages == given


@pytest.mark.parametrize("provider", ["bedrock", "ollama"])
def test_a_loop_cuts_a_result_and_the_model_expands_it(server, bedrock, provider):
    expand = tersely.ExpandTool(tersely.MemoryStore())
    tools, messages = [expand.definition(provider)], [said(provider, "user", "Read the notes.")]

    def script(body):
        seen = results(body["messages"])
        if len(seen) == 1:
            return Turn(thinking="More.", calls=[(expand.name, {"ref": ref_in(seen[0]), "lines": "451-452"})])
        return seen[1] if seen else Turn(thinking="Hm.", calls=[("notes", {})])

    def run(name, arguments):
        return expand.handle(arguments) if name == expand.name else notes(900)

    def converse(client):
        reply = client.converse(modelId="m", messages=messages, toolConfig={"tools": tools})["output"][
            "message"
        ]
        calls = [block["toolUse"] for block in reply["content"] if "toolUse" in block]
        answers = [
            {"toolUseId": c["toolUseId"], "content": [{"text": run(c["name"], c["input"])}]} for c in calls
        ]
        return [reply, {"role": "user", "content": [{"toolResult": answer} for answer in answers]}]

    def chat(client):
        reply = client.chat("m", messages, tools=tools).message
        calls = [call.function for call in reply.tool_calls or ()]
        return [reply, *({"role": "tool", "content": run(c.name, c.arguments)} for c in calls)]

    server.script = script
    with ollama.Client(host=server.url) as local:
        client, turn = (bedrock, converse) if provider == "bedrock" else (local, chat)
        for _ in range(3):
            messages += turn(tersely.wrap(client, store=expand.store, result_budget=300))
    cut, expansion = results(server.bodies[-1]["messages"])
    assert tersely.count_tokens(cut) <= 300
    assert "\n".join(notes(452).split("\n")[450:]) in expansion
    assert edits([body["messages"] for body in server.bodies]) == 0


def test_bedrock_accepts_a_compacted_history_again_and_again(server, bedrock):
    stage, messages = tersely.ContextCompactor(1500, reserve_tokens=0), [said("bedrock", "user", "Go.")]
    for n in range(40):
        messages += history(("notes", {"n": n}, notes(12, f"site {n}")), provider="bedrock")[1:]
        messages = stage.process(messages).messages
        bedrock.converse(modelId="m", messages=messages)
    assert messages[0]["content"] == [{"text": "Go."}]
    assert json.dumps(messages).count("earlier message") == json.dumps(messages).count("Understood.") == 1
