"""Whole conversations as the model receives them, so that any change in that shows in review.

To accept a change, run `pytest tests/golden --inline-snapshot=fix` and read the diff.
"""

import json

import pytest
from inline_snapshot import external_file
from support import samples
from support.histories import PROVIDERS, history, notes, orders, results, source

from tersely import MemoryStore, StableCompressor

TASK = "Why did the build fail, and what did ORD-10321 cost?"
NUMBERED = "\n".join(f"{n:6}\t{line}" for n, line in enumerate(source(6).split("\n"), 1))


def enveloped(text):
    return json.dumps({"type": "text", "text": text})


CONVERSATIONS = {
    "service": [
        ("list_orders", {"page": 1}, orders(12, 315)),
        ("get_policy", {"topic": "refunds"}, notes(8)),
        ("list_orders", {"page": 1, "size": 20}, orders(20, 315)),
        ("export", {"format": "csv"}, samples.csv_text(14)),
        ("events", {"since": "today"}, samples.json_lines(8)),
        ("fetch", {"url": "https://shop.example/help"}, samples.html(8)),
    ],
    "apps": [
        ("orders", {}, enveloped(orders(6))),
        ("orders", {"all": True}, enveloped(orders(40, 300))[:3000] + " ...[truncated]"),
        ("read_file", {"path": "settings.json"}, enveloped(orders(2))),
        ("python", {"code": "print(rows)"}, str(json.loads(orders(8, 50)))),
        ("query", {"sql": "select * from orders"}, samples.SAMPLES["psql"][0]()),
    ],
    "coding": [
        ("bash", {"command": "find . -type f"}, samples.listing(30)),
        ("bash", {"command": "grep -rn price src"}, samples.grep(4)),
        ("view", {"path": "area.py"}, NUMBERED),
        ("bash", {"command": "pytest -v"}, samples.pytest_output(30)),
        ("bash", {"command": "cat area.py"}, source(6).replace("3 + radius", "3 - radius")),
        ("bash", {"command": "pytest -v"}, samples.pytest_output(32)),
        ("bash", {"command": "git diff"}, samples.diff(2)),
        ("bash", {"command": "docker logs shop"}, samples.log(40)),
    ],
}


def received(calls, provider, store):
    messages = history(*calls, provider=provider, task=TASK)
    texts = results(StableCompressor(store, result_budget=250).process(messages).messages)
    pairs = zip(calls, texts, strict=True)
    return "".join(f">>> {name} {json.dumps(given)}\n{text}\n\n" for (name, given, _), text in pairs)


@pytest.mark.parametrize("mode", ["lossless", "cut"])
@pytest.mark.parametrize("name", CONVERSATIONS)
def test_what_the_model_receives(name, mode):
    texts = {
        received(CONVERSATIONS[name], provider, MemoryStore() if mode == "cut" else None)
        for provider in PROVIDERS
    }
    [text] = texts  # the same in every wire format
    assert text == external_file(f"{name}-{mode}.txt")
