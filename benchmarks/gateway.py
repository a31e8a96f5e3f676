"""What `tersely mcp --config` costs and saves.

    uv run python benchmarks/gateway.py TOOLS.jsonl.gz [SERVER ...]

Each line of TOOLS is one server's listing, as {"id": NAME, "tools": [...]}. The named servers, by default the
first eight, stand behind the gateway for a scripted run of ten calls. It is priced as `tersely replay` does,
with every definition and on demand. On demand, each new tool is first looked up in a request of its own.
"""

import gzip
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import tersely
from tersely.integrations.proxy._usage import UsageReader

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))
from support.histories import exchange, notes, orders, said  # noqa: E402

TERSELY = [sys.executable, "-m", "tersely"]


@contextmanager
def connected(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=process.stdin,
                flush=True,
            )
            return next(json.loads(line) for line in process.stdout if line.startswith("{"))["result"]

        ask("initialize", protocolVersion="2025-11-25", capabilities={})
        yield ask


def server_for(folder, listing):
    (path := folder / f"{listing['id']}.json").write_text(json.dumps(listing["tools"]))
    return [sys.executable, str(TESTS / "support/catalog_server.py"), str(path)]


def gateway(folder, listings, *options):
    commands = {listing["id"]: server_for(folder, listing) for listing in listings}
    servers = {name: {"command": command[0], "args": command[1:]} for name, command in commands.items()}
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return connected(
        [*TERSELY, "mcp", "--config", str(folder / "mcp.json"), "--store", str(folder / "s.db"), *options]
    )


def as_sent(tools):
    return [
        {"name": t["name"], "description": t.get("description", ""), "input_schema": t["inputSchema"]}
        for t in tools
    ]


def tokens(tools):
    return tersely.count_tokens(json.dumps(as_sent(tools), ensure_ascii=False, separators=(",", ":")))


def bill(tools, calls):
    messages = [said("anthropic", "user", "Find last week's failed orders, and file a ticket for each.")]
    messages += [
        message for number, call in enumerate(calls) for message in exchange("anthropic", number, call)
    ]
    body = json.dumps({"system": notes(40), "tools": as_sent(tools), "messages": messages})
    report = subprocess.check_output(
        [*TERSELY, "replay", "--json", "--strategy", "stable-store"], input=body, text=True
    )
    return json.loads(report)["strategies"][-1]["bill"]


def milliseconds(work, times=300):
    durations = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        durations.append(1000 * (time.perf_counter() - start))
    return median(durations)


def read_usage(chunks):
    reader = UsageReader("anthropic", "")
    for chunk in chunks:
        reader.add(chunk)
    assert reader.tokens()


def main():
    listings = [json.loads(line) for line in gzip.decompress(Path(sys.argv[1]).read_bytes()).splitlines()]
    chosen = [listing for listing in listings if listing["id"] in sys.argv[2:]] or listings[:8]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for servers in (listings, chosen):
            with gateway(folder, servers) as plain, gateway(folder, servers, "--on-demand") as on_demand:
                every, index = (ask("tools/list")["tools"] for ask in (plain, on_demand))
                print(f"{len(every) - 1} tools: {tokens(every):,} tokens, on demand {tokens(index):,}")
                if servers is not chosen:
                    continue
                direct, looked_up = [], []
                for number, tool in enumerate(random.Random(0).sample(every[:-1], 10)):
                    result = orders(25, 100 * number) if number % 2 else notes(25, number)
                    wanted = {"names": [tool["name"]]}
                    found = on_demand("tools/call", name="tersely_describe_tools", arguments=wanted)
                    direct.append((tool["name"], {}, result))
                    looked_up.append(("tersely_describe_tools", wanted, found["content"][0]["text"]))
                    looked_up.append(("tersely_call_tool", {"name": tool["name"], "arguments": {}}, result))
                print(f"Its cached bill on demand: {bill(index, looked_up) / bill(every, direct):.0%}")

        one = {"id": "one", "tools": [{"name": "add", "inputSchema": {"type": "object"}}]}
        with connected(server_for(folder, one)) as alone, gateway(folder, [one], "--on-demand") as behind:
            before = milliseconds(lambda: alone("tools/call", name="add", arguments={}))
            after = milliseconds(
                lambda: behind("tools/call", name="tersely_call_tool", arguments={"name": "one__add"})
            )
        print(f"A call: {before:.2f} ms, and {after:.2f} ms through the gateway")

    usage = b'data: {"usage": {"input_tokens": 900, "output_tokens": 1000}}\n\n'
    stream = [
        usage,
        *[b'data: {"type": "content_block_delta", "delta": {"text": "some words "}}\n\n'] * 1000,
        usage,
    ]
    print(f"Reading the usage of a stream of 1,000 events: {milliseconds(lambda: read_usage(stream)):.2f} ms")


if __name__ == "__main__":
    main()
