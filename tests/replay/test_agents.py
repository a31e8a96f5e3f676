"""The coding agents' transcripts. These are model-written, in the shapes that the real four write."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import zstandard
from click.testing import CliRunner
from pytest import approx
from support.histories import history, notes, orders, said
from support.recordings import json_lines

from tersely import count_tokens
from tersely.cli import main

RESULTS = [orders(40), notes(60), orders(40, 500)]
SYSTEM = 9000  # tokens that no transcript holds


def sizes():
    """The tokens in the messages of each request."""
    steps = [10 + count_tokens(result) for result in RESULTS]
    return [4 + count_tokens("Go") + sum(steps[:n]) for n in range(len(steps) + 1)]


USAGE = [SYSTEM + size for size in sizes()]
ASKED = list(zip(USAGE, [*RESULTS, None], strict=True))


def row(uuid, parent, role, content, **more):
    return {
        "type": role,
        "uuid": uuid,
        "parentUuid": parent,
        "message": {"role": role, "content": content, **more},
    }


def use(id_):
    return [{"type": "tool_use", "id": id_, "name": "get", "input": {}}]


def answer(id_, result):
    return [{"type": "tool_result", "tool_use_id": id_, "content": result}]


def claude(asked=ASKED):
    rows = [{"type": "queue-operation"}, row("u0", None, "user", "Go")]
    for n, (tokens, result) in enumerate(asked):
        usage = {"input_tokens": 3, "cache_read_input_tokens": tokens - 10, "cache_creation_input_tokens": 7}
        more = {"id": f"m{n}", "usage": usage}
        rows += [
            row(
                f"t{n}",
                f"u{n}",
                "assistant",
                [{"type": "thinking", "thinking": "", "signature": "s"}],
                **more,
            ),
            row(f"a{n}", f"t{n}", "assistant", use(f"c{n}") if result else "Done.", **more),
            {"type": "attachment", "uuid": f"x{n}", "parentUuid": f"a{n}", "attachment": {"type": "date"}},
            *[row(f"u{n + 1}", f"x{n}", "user", answer(f"c{n}", result))] * bool(result),
        ]
    return rows


def item(payload):
    return {"type": "response_item", "payload": payload}


def event(kind, **payload):
    return {"type": "event_msg", "payload": {"type": kind, **payload}}


def codex():
    lines, total = [{"type": "session_meta", "payload": {}}, item(said("openai", "user", "Go"))], 0
    for n, (tokens, result) in enumerate(ASKED):
        call = {"type": "function_call", "call_id": f"c{n}", "name": "get", "arguments": "{}"}
        lines.append(item(call if result else said("openai", "assistant", "Done.")))
        lines += [item({"type": "function_call_output", "call_id": f"c{n}", "output": result})] * bool(result)
        total += tokens
        lines += [event("token_count", info={"total_token_usage": {"input_tokens": total}})] * 2
    return [*lines, event("token_count", info=None)]


def response(n, result):
    return [{"functionResponse": {"id": f"c{n}", "name": "get", "response": {"output": result}}}]


def gemini():
    lines = [{"sessionId": "s", "projectHash": "h"}, {"id": "u", "type": "user", "content": [{"text": "Go"}]}]
    for n, (tokens, result) in enumerate(ASKED):
        reply = {
            "id": f"m{n}",
            "type": "gemini",
            "content": "" if result else "Done.",
            "tokens": {"input": tokens},
        }
        lines += [reply, {"$set": {"lastUpdated": "now"}}, {"id": f"i{n}", "type": "info", "content": "Hm"}]
        if result:
            call = {"id": f"c{n}", "name": "get", "args": {}, "result": response(n, result)}
            lines += [
                reply | {"toolCalls": [call]},
                {"id": f"u{n}", "type": "user", "content": call["result"]},
            ]
    return lines


def message(id_, role, time, *parts, **info):
    return {"info": {"id": id_, "role": role, "time": {"created": time}, **info}, "parts": list(parts)}


def text(words):
    return {"type": "text", "text": words}


def opencode():
    messages = [message("m", "user", 1, text("Go"))]
    for n, (tokens, result) in enumerate(ASKED):
        state = {"status": "completed", "input": {}, "output": result}
        part = {"type": "tool", "tool": "get", "callID": f"c{n}", "state": state} if result else text("Done.")
        usage = {"input": 5, "output": 99, "cache": {"read": tokens - 5, "write": 0}}
        messages.append(message(f"m{n}", "assistant", 2 + n, {"type": "step-start"}, part, tokens=usage))
    return messages


def database(messages):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE message (id, session_id, time_created, data)")
        db.execute("CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, session_id, data)")
        for each in messages:
            info = each["info"]
            values = (info["id"], info["time"]["created"], json.dumps(info))
            db.execute("INSERT INTO message VALUES (?, 's', ?, ?)", values)
            parts = [(info["id"], json.dumps(part)) for part in each["parts"]]
            db.executemany("INSERT INTO part VALUES (NULL, ?, 's', ?)", parts)
        db.commit()
        return db.serialize()


FILES = {
    ".claude/projects/p/s/subagents/agent-1.jsonl": lambda: json_lines(*claude()).encode(),
    ".codex/sessions/rollout-1.jsonl": lambda: json_lines(*codex()).encode("utf-8-sig"),
    ".codex/sessions/rollout-2.jsonl.zst": lambda: zstandard.compress(json_lines(*codex()).encode()),
    ".gemini/tmp/p/chats/session-1.jsonl": lambda: json_lines(*gemini()).encode(),
    ".gemini/tmp/p/chats/session-0.json": lambda: json.dumps(
        gemini()[0] | {"messages": [line for line in gemini() if "id" in line]}
    ).encode(),
    "opencode/opencode.db": lambda: database(opencode()),
    "export.json": lambda: json.dumps({"info": {}, "messages": opencode()}, indent=2).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_transcript_costs_what_its_requests_did(figures, name):
    path = Path("home", name)
    path.parent.mkdir(parents=True)
    path.write_bytes(FILES[name]())
    found = json.loads(CliRunner().invoke(main, ["replay", "--json", "home"]).stdout)
    assert (found["conversations"], found["requests"], found["warnings"]) == (1, 4, [])
    assert found["strategies"][0]["tokens"] == sum(USAGE)
    calls = [("get", {}, result) for result in RESULTS]
    captured = figures({"system": "one" + " one" * (SYSTEM - 1), "messages": history(*calls, task="Go")})
    assert found["strategies"][1]["bill"] == approx(captured["stable"]["bill"])
    assert captured["stable"]["bill_saved_ratio"] > 0
    assert figures(FILES[name]())["strategies"] == found["strategies"]
    assert list(path.parent.iterdir()) == [path]


def test_a_provider_that_counts_more_tokens_saves_the_same_share(figures):
    plain = figures(json_lines(*claude()))
    dense = figures(json_lines(*claude([(round(1.3 * tokens), result) for tokens, result in ASKED])))
    assert dense["nothing"]["tokens"] == approx(1.3 * sum(USAGE), abs=10)
    assert dense["stable"]["bill_saved_ratio"] == approx(plain["stable"]["bill_saved_ratio"], abs=0.001)


def test_usage_far_below_the_transcript_is_noted(figures):
    found = figures(json_lines(*claude([(100, result) for _, result in ASKED])))
    assert any("overstated" in note for note in found["notes"])


@pytest.mark.parametrize("lines", [claude(), codex(), gemini()], ids=["claude", "codex", "gemini"])
def test_damaged_lines_get_one_warning_and_cost_only_themselves(replay, figures, lines):
    odd = [7, {"type": "user", "uuid": "z", "id": None, "content": 7}] * 20
    damaged = json_lines(*lines[:3], *odd, *lines[3:]) + '{"type": "assis'
    assert len(replay(damaged).stderr.splitlines()) == 1
    assert figures(damaged)["strategies"] == figures(json_lines(*lines))["strategies"]


def test_claudes_parallel_calls_are_one_request(figures):
    rows = [
        row("u", None, "user", "Go"),
        row("a", "u", "assistant", use("c0"), id="m"),
        row("b", "a", "assistant", use("c1"), id="m"),
        row("r1", "b", "user", answer("c1", RESULTS[1])),
        row("r0", "a", "user", answer("c0", RESULTS[0])),
        row("e", "r0", "assistant", "API Error", id="e", model="<synthetic>"),
        row("d", "e", "assistant", "Done.", id="n"),
    ]
    found = figures(json_lines(*rows))
    assert (found["conversations"], found["requests"], found["tools"][0]["results"]) == (1, 2, 2)


def test_a_forked_session_counts_its_copy_once(figures):
    Path("fork.jsonl").write_text(json_lines(*claude()))
    found, whole = figures(json_lines(*claude(ASKED[:2])), "fork.jsonl"), figures(json_lines(*claude()))
    assert (found["requests"], found["tools"]) == (4, whole["tools"])
    assert found["stable"]["bill"] == approx(whole["stable"]["bill"])


AGAIN = {"id": "again", "type": "user", "content": "Go"}, {"id": "new", "type": "gemini", "content": "Ok"}
ITEMS = item(said("openai", "user", "Go")), item(said("openai", "assistant", "Ok"))
SUMMARY = message("s", "assistant", 8, text("So far"), summary=True, finish="stop", parentID="q")
RESTARTS = {
    "claude rewinds": [*claude(), row("v", None, "user", "Go"), row("w", "v", "assistant", "Ok", id="new")],
    "claude compacts": [
        *claude(),
        {"type": "system", "subtype": "compact_boundary", "uuid": "b", "parentUuid": None},
        row("v", "b", "user", "So far"),
        row("w", "v", "assistant", "Ok", id="new"),
    ],
    "codex rewinds": [*codex(), event("thread_rolled_back", num_turns=1), *ITEMS],
    "codex compacts": [*codex(), {"type": "compacted", "payload": {"message": "So far"}}, *ITEMS],
    "gemini rewinds": [*gemini(), {"$rewindTo": "m0"}, *AGAIN],
    "gemini compacts": [
        *gemini(),
        {"$set": {"messages": [{"id": "s", "type": "user", "content": "So far"}]}},
        *AGAIN,
    ],
    "gemini removes": [
        *gemini(),
        {"$patch": {"removeIds": [f"{by}{n}" for by in "mu" for n in range(4)]}},
        *AGAIN,
    ],
    "gemini masks": [
        *gemini(),
        *(
            {"$patch": {"id": f"m{n}", "toolCalls": [{"id": f"c{n}", "result": response(n, "-")}]}}
            for n in range(3)
        ),
        *AGAIN,
    ],
    "opencode compacts": [
        {
            "messages": [
                *opencode(),
                message("q", "user", 7, {"type": "compaction"}),
                SUMMARY,
                message("n", "assistant", 9, text("Ok")),
            ]
        }
    ],
}


@pytest.mark.parametrize("case", RESTARTS)
def test_after_a_rewind_or_a_compaction_the_old_results_are_no_longer_sent(figures, case):
    found = figures(json_lines(*RESTARTS[case]))
    assert (found["requests"], found["warnings"]) == (5, [])
    assert 0 < found["nothing"]["tokens"] - sum(USAGE) < 100


def test_a_result_that_opencode_cleared_was_sent_until_then(figures):
    messages = opencode()
    messages[1]["parts"][1]["state"]["time"] = {"compacted": 6}
    later = [message("u", "user", 7, text("Go")), message("a", "assistant", 8, text("Ok"))]
    found = figures(database([*messages, *later]))
    last = found["nothing"]["tokens"] - sum(USAGE)
    assert last == approx(sizes()[-1] - count_tokens(RESULTS[0]), abs=30)


@pytest.mark.parametrize("data", [b"SQLite format 3\0" + b"x" * 200, b"\x28\xb5\x2f\xfdxxxxxxxxxxxx"])
def test_a_broken_database_or_archive_is_refused_by_name(replay, data):
    done = replay(data)
    assert done.exit_code == 1
    assert done.stderr.startswith("Error: run.json: It cannot be")


def test_a_transcript_that_another_tool_rewrote_as_a_list_with_decimals_reads_the_same(figures):
    rewritten = json.loads(json.dumps(claude()), parse_int=float)
    assert figures(rewritten)["strategies"] == figures(json_lines(*claude()))["strategies"]


@pytest.mark.parametrize("separator", ["→", "\t"])
def test_the_padding_of_an_older_releases_reads_is_not_counted_as_a_saving(figures, separator):
    def bills(number):
        read = "\n".join(f"{number(n)}total_{n} = price({n})" for n in range(1, 120))
        return figures(json_lines(*claude([(USAGE[0], read), (USAGE[1], None)])))["strategies"]

    assert bills(lambda n: f"{n:6}{separator}") == bills(lambda n: f"{n}\t")
