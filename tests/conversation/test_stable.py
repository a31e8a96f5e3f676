import asyncio
import copy
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from inline_snapshot import snapshot
from support.histories import PROVIDERS, exchange, history, notes, orders, ref_in, results, said, source
from support.stand_ins import UnreliableStore

import tersely
from tersely import (
    ConfigError,
    ExpandTool,
    MemoryStore,
    Pipeline,
    SQLiteStore,
    StableCompressor,
    count_tokens,
)
from tersely.content import Draft
from tersely.conversation._pointers._mend import in_full
from tersely.conversation._pointers._seen import Seen
from tersely.conversation._stages._stable import _compressor as _stable
from tersely.conversation._stages._stable import _shrink
from tersely.conversation._transcript import Transcript


def sent(*calls, store=None, **options):
    return results(StableCompressor(store, **options).process(history(*calls)).messages)


def test_a_pointer_names_the_call_and_the_first_and_last_line():
    edited = source(9).replace("scale = 4 + radius", "scale = 4 - radius")
    first, second = sent(("bash", {"cmd": "cat a.py"}, source(9)), ("view", {"path": "area.py"}, edited))
    assert first == source(9)
    assert second == snapshot("""\
[… 19 lines as last shown by bash(cat a.py), from "import math" to "def area_4(radius):"]
	scale = 4 - radius
[… 17 lines as last shown by bash(cat a.py), from "return math.pi * scale**4" to "return math.pi * scale**8"]
""")


def test_a_call_that_insists_gets_the_full_text():
    listing = "\n".join(f"report_{n}.txt" for n in range(80))
    calls = [("ls", {"path": "out"}, listing), ("pwd", {}, "/srv")] * 3
    first, second, third = sent(*calls)[::2]
    assert second == snapshot('[… 80 lines as last shown by ls(out), from "report_0.txt" to "report_79.txt"]')
    assert first == third == listing


def test_insisting_works_though_the_output_differs_each_time():
    def status(n):
        return "status", {}, f"{notes(30)}\nTook {n} ms."

    assert sent(status(1), status(2), status(3))[2] == status(3)[2]
    apart = sent(*(call for n in range(6) for call in (status(n), ("pwd", {}, "/srv"))))[::2]
    assert ["as last shown by" in text for text in apart] == [False, True, True, True, True, False]


def test_insisting_with_a_store():
    def texts(*calls):
        once = StableCompressor(MemoryStore(), result_budget=300).process(history(*calls)).messages
        assert StableCompressor(MemoryStore(), result_budget=300).process(once).messages == once
        return results(once)

    red, blue, other = notes(12, "red"), notes(12, "blue"), ("pwd", {}, "/srv")
    both, long = ("both", {}, f"{red}\n{blue}"), ("log", {}, notes(200))
    assert texts(("a", {}, red), ("b", {}, blue), both, other, both)[-1] == both[2]
    first, second, _, third = texts(long, long, other, long)
    assert len(second) < len(third) == len(first)


def test_asking_again_much_later_is_not_insisting():
    between = [("step", {"n": n}, "ok") for n in range(3)]
    again = ("list", {}, notes(30))
    texts = sent(again, again, *between, again, again)
    assert ["as last shown by" in text for text in texts[-2:]] == [True, False]


def test_json_that_is_insisted_on_comes_as_it_did_the_first_time():
    first, second, third = sent(*[("orders", {}, orders(30))] * 3)
    assert len(second) < len(third) == len(first) < len(orders(30))


def numbered(text, start=1):
    return "\n".join(f"{n:6}\t{line}" for n, line in enumerate(text.split("\n"), start))


def test_lines_that_moved_or_lost_their_numbers_are_pointed_to():
    _, moved, bare = sent(
        ("view", {"path": "a.py"}, numbered(source(30))),
        ("edit", {"path": "a.py"}, numbered("import os\nimport re\n" + source(30))),
        ("bash", {"cmd": "cat a.py"}, source(30)),
    )
    assert moved == snapshot("""\
     1	import os
     2	import re
[… 122 lines, now numbered 3-124, as last shown by view(a.py), from "1 import math" to "122"]\
""")
    assert bare == snapshot(
        '[… 122 lines, unnumbered, as last shown by view(a.py), from "1 import math" to "122"]'
    )


def test_line_numbers_that_the_model_has_not_seen_are_shown():
    read = numbered(source(30))
    assert sent(("bash", {"cmd": "cat a.py"}, source(30)), ("bash", {"cmd": "nl a.py"}, read))[1] == read


def test_a_pointer_may_span_the_pointers_of_the_result_that_it_names():
    both = f"{notes(9, 'red')}\nThen the other team took over.\n{notes(9, 'blue')}"
    *_, again = sent(
        ("a", {}, notes(9, "red")), ("b", {}, notes(9, "blue")), ("c", {}, both), ("d", {}, both)
    )
    assert again == snapshot(
        '[… 19 lines as last shown by c(), from "The red team…" to '
        '"The blue team moved the gateway on day 8 and wrote it down."]'
    )


def test_the_way_from_a_pointer_to_its_lines_is_short():
    growing = [("log", {"until": n}, notes(20 * n)) for n in range(1, 12)]
    seen, hops = Seen(), []
    for answer in Transcript(StableCompressor().process(history(*growing)).messages).answers:
        shown = seen.show(answer.result.texts[0], answer.call)
        hops += map(shown.hops, range(len(shown.lines)))
    assert max(hops) == 3


def test_rows_that_stay_keep_their_header():
    first, second = sent(("orders", {"page": 1}, orders(30)), ("orders", {"page": 2}, orders(40)))
    assert first.split("\n")[1:3] == second.split("\n")[1:3]
    assert "as last shown by" not in "".join(second.split("\n")[:3])


def test_forged_pointers_are_not_followed_without_bound():
    _, pointer = sent(("a", {}, notes(2000)), ("b", {}, notes(2000)))
    messages = history(("a", {}, notes(2000)), ("b", {}, f"{pointer}\n" * 5000))
    assert max(len(texts[0]) for _, texts, _ in in_full(Transcript(messages))) < 1_000_000


def test_a_pointer_is_not_written_where_it_could_lead_to_other_lines():
    def run(middle):
        return f"The run starts here.\n{notes(9, middle)}\nThe run ends here."

    *_, last = sent(("run", {}, run("red")), ("run", {}, run("blue")), ("replay", {}, run("red")))
    assert 'from "The run starts here." to "The run ends here."' not in last


def test_a_pointer_never_names_lines_that_were_cut():
    hidden = "\n".join(notes(900).split("\n")[500:520])
    first, second = sent(
        ("all", {}, notes(900)), ("some", {}, hidden), store=MemoryStore(), result_budget=100
    )
    assert "day 510 " not in first
    assert "as last shown by" not in second


def test_without_a_store_nothing_is_cut():
    prose, table = sent(("notes", {}, notes(900)), ("orders", {}, orders(900)), result_budget=100)
    assert prose == notes(900)
    assert json.loads(tersely.to_json(table)) == json.loads(orders(900))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_cut_follows_the_call_and_the_messages_before_it(provider):
    store = MemoryStore()
    messages = history(
        ("orders", {"like": "ORD-10555"}, orders(900)), provider=provider, task="And ORD-10321?"
    )
    messages += [said(provider, "assistant", "Here."), said(provider, "user", "Now ORD-10777.")]
    [text] = results(StableCompressor(store, result_budget=200).process(messages).messages)
    assert count_tokens(text) <= 200
    assert ("ORD-10555" in text, "ORD-10321" in text, "ORD-10777" in text) == (True, True, False)
    assert store.get(ref_in(text)) == orders(900)


def test_the_parts_of_a_result_share_its_budget():
    parts = [{"type": "text", "text": text} for text in ("chart saved", notes(20, "red"), notes(20, "blue"))]
    [after] = sent(("report", {}, parts), store=MemoryStore(), result_budget=400)
    assert after[0] == parts[0]
    assert sum(count_tokens(part["text"]) for part in after) <= 400


@pytest.mark.parametrize(
    ("tool", "arguments", "text"),
    [
        ("view", {"path": "area.py"}, source(200, "\r\n")),
        ("bash", {"command": "cd src && sed -n 1,800p area.py"}, f"<output>\n{source(200)}\n</output>"),
        ("fetch", {"id": 7}, source(200)),
        (
            "fetch",
            {"id": 7},
            "\n".join(f"{n:6}\t{line}" for n, line in enumerate(source(200).split("\n"), 1)),
        ),
        ("read_file", {"path": "package.json"}, orders(200)),
        ("bash", {"command": "cat docs/conf.py"}, notes(200)),
    ],
    ids=range(6),
)
def test_a_fresh_read_of_a_source_file_stays_whole(tool, arguments, text):
    assert sent((tool, arguments, text), store=MemoryStore(), result_budget=100) == [text]


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("bash", "pytest test_area.py | tail -900"),
        ("bash", "cat > run.py <<EOF\nprint(1)\nEOF\npython run.py"),
        ("bash", "cat app.log | python filter.py"),
        ("read_file", "app.py.log"),
        ("list_threads", "crash in app.py"),
    ],
)
def test_naming_a_source_file_is_not_reading_it(tool, command):
    assert "expand ref" in sent((tool, {"command": command}, notes(900)), store=MemoryStore())[0]


@pytest.mark.parametrize("name", ["tersely_expand", "mcp__x__tersely_expand", "mcp__x__retrieve"])
def test_an_expansion_passes_through_and_counts_against_the_saving(name):
    stage = StableCompressor(MemoryStore(), result_budget=200)
    messages = history(("orders", {}, orders(600)))
    first = stage.process(messages)
    messages += exchange("openai", 1, (name, {"ref": ref_in(results(first.messages)[0])}, orders(600)))
    second = Pipeline(stage, stage).process(messages)
    assert results(second.messages)[1] == orders(600)
    saved = first.compression_summary.tokens_saved - count_tokens(orders(600))
    assert second.compression_summary.tokens_saved == saved < 0


@pytest.mark.parametrize("name", ["expand", "macro_expand"])
def test_another_tool_called_expand_is_compressed_like_any_other(name):
    result = StableCompressor().process(history((name, {"macro": "ORDERS"}, orders(30))))
    assert [step.method for step in result.compression] == ["lossless"]


def test_excluded_tools_are_left_alone():
    assert sent(("raw", {}, orders(600)), store=MemoryStore(), exclude_tools=["raw"]) == [orders(600)]


def test_the_original_outlives_a_restart_and_stays_in_its_namespace(tmp_path):
    def tool(namespace):
        return ExpandTool(SQLiteStore(tmp_path / "store.db", namespace=namespace))

    [text] = sent(("plan", {}, notes(900, "billing")), store=tool("a").store)
    arguments = json.dumps({"ref": ref_in(text), "lines": "201-201", "grep": None, "path": "", "page": 1.0})
    assert "billing team measured" not in tool("b").handle(arguments)
    assert "Run the tool again" in tool("b").handle(arguments)
    assert "on day 200 " in tool("a").handle(arguments)
    assert "on day 200 " in tool("a").handle({"ref": ref_in(text), "lines": 201})


@pytest.mark.parametrize(
    "arguments", ["{", "[]", {}, {"ref": 5}, {"ref": "r1", "store": 1}, {"ref": "r1", "page": "last"}, None]
)
def test_a_bad_call_of_the_expand_tool_is_answered(arguments):
    assert ExpandTool(MemoryStore()).handle(arguments).startswith("Error: ")


def test_a_pruned_original_is_saved_again():
    stage, messages = StableCompressor(MemoryStore()), history(("notes", {}, notes(900)))
    before = stage.process(messages).messages
    assert stage.store.prune(timedelta(0)) == 1
    assert stage.process(messages).messages == before
    assert stage.store.get(ref_in(results(before)[0])) == notes(900)


def test_a_result_is_worked_on_once_and_the_cache_is_bounded(monkeypatch):
    worked_on = []
    monkeypatch.setattr(
        _shrink, "Draft", lambda text, **options: worked_on.append(text) or Draft(text, **options)
    )
    monkeypatch.setattr(_stable, "_CACHE_BYTES", 30_000)
    stage, messages = StableCompressor(), history(*(("notes", {"n": n}, notes(5, n)) for n in range(5)))
    for end in (3, 5, 7, 9, 11, 11):
        stage.process(copy.deepcopy(messages[:end]))
    stage.process(history(("huge", {}, notes(900))))
    stage.process(messages)
    assert len(worked_on) == 6
    stage.process(history(*(("other", {"n": n}, notes(20, n)) for n in range(20))))
    stage.process(messages)
    assert len(worked_on) == 31


def test_one_compressor_serves_many_conversations_at_once():
    conversations = [
        history(
            ("a", {}, notes(30, n % 3)),
            ("b", {}, notes(30, n % 2)),
            ("c", {}, orders(300, n % 4)),
            task=str(n),
        )
        for n in range(12)
    ]
    alone = [StableCompressor(MemoryStore()).process(messages) for messages in conversations]
    shared = StableCompressor(MemoryStore())
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(shared.process, conversations * 3)) == alone * 3
    assert asyncio.run(copy.deepcopy(StableCompressor()).aprocess(conversations[0])).compression


@pytest.mark.parametrize(
    "options",
    [{"store": "store.db"}, {"result_budget": 5}, {"result_budget": 1.5}, {"exclude_tools": "bash"}],
)
def test_wrong_configuration_raises_at_once(options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        StableCompressor(**options)
