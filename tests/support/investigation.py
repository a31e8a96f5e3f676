"""A scripted model that reads a long log, expands a line that was cut, and answers with it.

Also what the tests of the integrations ask of a request, in any wire format.
"""

import json
from itertools import pairwise

from support import histories, samples
from support.histories import ref_in
from support.providers import Turn

LOG = samples.log(900)
HIDDEN_LINE = LOG.splitlines()[699]
ORDERS = samples.orders(30)
QUESTION = "Why did the service fail?"
EXPAND = "tersely_expand"


def read_log() -> str:
    """Return the service's log."""
    return LOG


def list_orders() -> list[dict]:
    """Return all orders."""
    return ORDERS


def investigate(body):
    seen = results(body)
    if not seen:
        return Turn(calls=[("read_log", {})], thinking="The log will tell.")
    if len(seen) == 1:
        return Turn(calls=[(EXPAND, {"ref": ref_in(seen[0]), "lines": "700"})], thinking="A line is missing.")
    return Turn(f"Found: {seen[-1].strip()}", thinking="That is it.")


def calls(*names):
    """A script that calls these tools, one a turn."""
    return [Turn(calls=[(name, {})]) for name in names]


def assert_investigated(server, answer):
    assert server.refusals == []
    assert answer == f"Found: {HIDDEN_LINE}"
    [cut] = results(server.bodies[1])
    assert "ERROR disk /dev/sdb1 is read-only" in cut
    assert HIDDEN_LINE not in cut
    assert EXPAND in tool_names(server.bodies[0])
    assert_each_extends_the_last(server.bodies)


def assert_each_extends_the_last(bodies):
    for before, after in pairwise(bodies):
        assert json.dumps(history(after)[: len(history(before))]) == json.dumps(history(before))
        assert json.dumps(after.get("tools")) == json.dumps(before.get("tools"))


def history(body):
    return body.get("messages") or body.get("input") or body["contents"]


def results(body):
    """The text of each tool result in a request."""
    found = histories.results(history(body))
    return [text if isinstance(text, str) else "".join(p.get("text", "") for p in text) for text in found]


def tool_names(body):
    tools = [inner for tool in body.get("tools", ()) for inner in tool.get("functionDeclarations", [tool])]
    return [tool.get("function", tool)["name"] for tool in tools]
