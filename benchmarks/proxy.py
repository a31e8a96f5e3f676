"""What the proxy adds, measured against direct requests in the same run.

    uv run python benchmarks/proxy.py

The client, the proxy and the upstream are three processes on loopback. Memory is read on Linux only.
The run takes a few minutes. Exits with 1 if a target is missed.
"""

import asyncio
import http.client
import json
import multiprocessing
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import pairwise

import tersely

MOST_ADDED_MS = 10
MOST_GROWTH = 1.05  # of memory, over the second half of the requests
PATHS = {
    "openai": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "gemini": "/v1beta/models/m:streamGenerateContent",
}
WORDS = ["account", "order", "parcel", "invoice", "courier", "customer", "delay", "label", "stock", "price"]


def run_upstream(listener: socket.socket) -> None:
    """Answers with `events` events, `ms` apart, once `together` requests are there."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := (await reader.readuntil(b"\r\n\r\n")).decode().lower():
                asked = {name: int(value) for name, value in re.findall(r"([\w-]+): (\d+)\r", head)}
                body = await reader.readexactly(asked["content-length"])
                if count := asked.get("together"):
                    await barriers.setdefault(count, asyncio.Barrier(count)).wait()
                name = zlib.crc32(body[:100])
                writer.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\nsize: %d\r\n\r\n" % len(body))
                for number in range(asked.get("events", 1)):
                    event = b"data: %d %d\n" % (name, number)
                    writer.write(b"%x\r\n%s\r\n" % (len(event), event))
                    await writer.drain()
                    await asyncio.sleep(asked.get("ms", 0) / 1000)
                writer.write(b"0\r\n\r\n")

    async def serve() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=512)).serve_forever()

    barriers: dict[int, asyncio.Barrier] = {}
    asyncio.run(serve())


@contextmanager
def running_upstream() -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.Process(target=run_upstream, args=(listener,), daemon=True)
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()


@contextmanager
def running_proxy(upstream: int) -> Iterator[int]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--upstream", f"http://127.0.0.1:{upstream}", "--port", "0", "--store", f"{folder}/store"]
        command = [sys.executable, "-m", "tersely", "proxy", *options]
        apart = os.environ | {
            "XDG_DATA_HOME": folder,
            "XDG_CONFIG_HOME": folder,
        }  # not your own stats
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=apart) as process:
            try:
                yield int(re.search(r":(\d+) to ", process.stderr.readline())[1])
            finally:
                process.terminate()


def tool_output(seed: int, size: int) -> str:
    """About `size` characters of JSON, a log or prose."""
    rng = random.Random(seed)

    def words(count: int) -> str:
        return " ".join(rng.choices(WORDS, k=count))

    if seed % 3 == 0:
        rows = [{"id": rng.getrandbits(30), "note": words(3), "paid": True} for _ in range(size // 85)]
        return json.dumps(rows, indent=2)
    if seed % 3 == 1:
        times = (f"2026-03-01T10:{n // 60 % 60:02}:{n % 60:02}Z" for n in range(size // 60))
        return "\n".join(f"{at} INFO {words(3)} in {rng.randrange(900)} ms" for at in times)
    return "\n".join(f"The {words(9)} on day {rng.randrange(900)}." for _ in range(size // 80))


def exchange(wire: str, number: int, output: str) -> list[dict]:
    id_, name, given = f"call_{number}", "look_up", {"page": number}
    if wire == "openai":
        call = {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": id_, "content": output},
        ]
    if wire == "openai-responses":
        call = {"type": "function_call", "call_id": id_, "name": name, "arguments": json.dumps(given)}
        return [call, {"type": "function_call_output", "call_id": id_, "output": output}]
    if wire == "anthropic":
        call = {"type": "tool_use", "id": id_, "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": id_, "content": output}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    call = {"functionCall": {"name": name, "args": given}}
    result = {"functionResponse": {"name": name, "response": {"output": output}}}
    return [{"role": "model", "parts": [call]}, {"role": "user", "parts": [result]}]


def request(outputs: list[str], wire: str = "openai", *, may_cut: bool = False, user: int = 0) -> bytes:
    question = "Which parcel was delayed?"
    messages = [
        {"role": "user", **({"parts": [{"text": question}]} if wire == "gemini" else {"content": question})}
    ]
    messages += [message for n, output in enumerate(outputs) for message in exchange(wire, n, output)]
    tools = [tersely.ExpandTool(tersely.MemoryStore()).definition(wire)] if may_cut else []
    key = {"openai-responses": "input", "gemini": "contents"}.get(wire, "messages")
    return json.dumps({"user": str(user), "tools": tools, key: messages}).encode()


def conversation(kilobytes: int) -> list[str]:
    """Nineteen results to each 100 kB, three of them over the budget."""
    sizes = ([3000] * 16 + [15_000] * 3) * (kilobytes // 100)
    return [tool_output(seed, size) for seed, size in enumerate(sizes)]


def connect(port: int) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120))


def post(
    client: http.client.HTTPConnection, body: bytes, wire: str = "openai", **asked: int
) -> http.client.HTTPResponse:
    client.request("POST", PATHS[wire], body, {name: str(value) for name, value in asked.items()})
    reply = client.getresponse()
    assert reply.status == 200, reply.read()
    return reply


def latency(direct: int, proxy: int, label: str, body: bytes, wire: str = "openai") -> float:
    """Takes turns between the two ways. Returns the larger addition, to the first chunk or to the whole."""
    firsts, wholes = {direct: [], proxy: []}, {direct: [], proxy: []}
    with connect(direct) as to_direct, connect(proxy) as to_proxy:
        post(to_proxy, body, wire).read()
        for _ in range(100):
            for client in (to_direct, to_proxy):
                start = time.perf_counter()
                reply = post(client, body, wire, events=3, ms=2)
                reply.readline()
                firsts[client.port].append(1000 * (time.perf_counter() - start))
                reply.read()
                start = time.perf_counter()
                post(client, body, wire).read()
                wholes[client.port].append(1000 * (time.perf_counter() - start))
    whole, first = (
        [statistics.median(times[port]) for port in (direct, proxy)] for times in (wholes, firsts)
    )
    print(
        f"{label:28} {len(body) / 1000:5.0f} kB -> {int(reply.headers['size']) / 1000:4.0f} kB   "
        f"whole reply {whole[0]:4.1f} ms {whole[1] - whole[0]:+5.1f}   "
        f"first chunk {first[0]:4.1f} ms {first[1] - first[0]:+5.1f}"
    )
    return max(whole[1] - whole[0], first[1] - first[0])


def latencies(direct: int, proxy: int) -> bool:
    print("A conversation seen before: the median when direct, and what the proxy adds")
    added = []
    for wire in PATHS:
        for may_cut in (False, True):
            body = request(conversation(100), wire, may_cut=may_cut)
            label = f"{wire}, {'cut' if may_cut else 'lossless'}"
            added.append(latency(direct, proxy, label, body, wire))
    many = request([tool_output(seed, 820) for seed in range(100)])
    added.append(latency(direct, proxy, "openai, 100 small results", many))
    latency(direct, proxy, "openai, lossless (no target)", request(conversation(1000)))
    return max(added) <= MOST_ADDED_MS


def streams_at_once(port: int, label: str, count: int = 200, events: int = 50) -> bool:
    outputs = conversation(100)
    bodies = [request(outputs, user=user) for user in range(count)]

    def is_intact(body: bytes) -> bool:
        with connect(port) as client:
            received = post(client, body, together=count, events=events, ms=20).read()
        return received == b"".join(b"data: %d %d\n" % (zlib.crc32(body[:100]), n) for n in range(events))

    start = time.perf_counter()
    with ThreadPoolExecutor(count) as pool:
        intact = sum(pool.map(is_intact, bodies))
    print(f"{count} streams at once, {label}: {intact} intact, in {time.perf_counter() - start:.1f} s")
    return intact == count


def pauses(proxy: int, label: str, body: bytes | None) -> None:
    """The longest pause in a stream of an event every 5 ms, while `body` is compressed."""
    done = threading.Event()

    def send() -> None:
        with connect(proxy) as client:
            post(client, body).read() if body else time.sleep(1)
        done.set()

    with connect(proxy) as client, ThreadPoolExecutor() as pool:
        stream = post(client, request([]), events=20_000, ms=5)
        sending, times = pool.submit(send), [time.perf_counter()]
        while not done.is_set() and stream.readline():
            times.append(time.perf_counter())
        sending.result()
    longest = 1000 * max(later - earlier for earlier, later in pairwise(times))
    print(f"longest pause in a stream, {label}: {longest:.0f} ms in {times[-1] - times[0]:.1f} s")


def resident_mb(proxy: int) -> float:
    with connect(proxy) as client:
        client.request("GET", "/_tersely/metrics")
        page = client.getresponse().read().decode()
    return float(re.search(r"^process_resident_memory_bytes (\S+)", page, re.MULTILINE)[1]) / 1e6


def memory(direct: int, label: str, bodies: Iterator[bytes]) -> bool:
    sizes = {}
    with running_proxy(direct) as proxy, connect(proxy) as client:
        for number, body in enumerate(bodies, 1):
            post(client, body).read()
            if number in (100, 1000, 2500, 5000, 7500, 10_000):
                sizes[number] = resident_mb(proxy)
    print(f"MB after so many requests, {label}:", ", ".join(f"{n}: {mb:.0f}" for n, mb in sizes.items()))
    return sizes[10_000] <= MOST_GROWTH * sizes[5000]


def growing_conversations() -> Iterator[bytes]:
    """Results large enough to fill the cache within the first half of the run."""
    for start in range(0, 10_000, 10):
        outputs = [tool_output(seed, 9000) for seed in range(start, start + 10)]
        yield from (request(outputs[:turn]) for turn in range(1, 11))


def main() -> bool:
    with running_upstream() as direct:
        with running_proxy(direct) as proxy:
            held = [latencies(direct, proxy)]
            held += [streams_at_once(direct, "direct"), streams_at_once(proxy, "through the proxy")]
            pauses(proxy, "alone", None)
            pauses(proxy, "beside a new 200 kB result", request([tool_output(0, 200_000)], may_cut=True))
            pauses(proxy, "beside a new 10 MB result", request([tool_output(0, 10_000_000)], may_cut=True))
        if sys.platform == "linux":
            seen = request(conversation(100), may_cut=True)
            held.append(memory(direct, "all seen before", iter([seen] * 10_000)))
            held.append(memory(direct, "a new result in each", growing_conversations()))
    return all(held)


if __name__ == "__main__":
    raise SystemExit(not main())
