# ruff: noqa: E501 (a pointer is one line)
import json

import pytest
from inline_snapshot import snapshot
from support.histories import history, notes, orders, results, source
from support.pointer_reader import read

from tersely import MemoryStore, StableCompressor
from tersely.content import ParsedText
from tersely.conversation._pointers.lines import with_pointers
from tersely.conversation._pointers.restore import in_full
from tersely.conversation._pointers.sources import ShownResults
from tersely.conversation._transcript import Transcript


def sent(*calls, store=None, **options):
    messages = StableCompressor(store, **options).process(history(*calls)).messages
    read(messages)  # every pointer has one reading
    return results(messages)


def test_a_pointer_names_the_call_and_the_first_and_last_line():
    edited = source(9).replace("scale = 4 + radius", "scale = 4 - radius")
    first, second = sent(("bash", {"cmd": "cat a.py"}, source(9)), ("view", {"path": "area.py"}, edited))
    assert first == source(9)
    assert second == snapshot("""\
[… 17 lines as last shown by bash(cat a.py), from "import math" to "return math.pi * scale**3"]

def area_4(radius):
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
[… 121 lines, now numbered 3-123, as last shown by view(a.py), from "1 import math" to "121 return math.pi…"]
124	\
""")
    assert bare == snapshot(
        '[… 121 lines, unnumbered, as last shown by view(a.py), from "1 import math" to "121 return math.pi…"]\n'
    )


def test_line_numbers_that_the_model_has_not_seen_are_shown():
    _, second = sent(
        ("bash", {"cmd": "cat a.py"}, source(30)), ("bash", {"cmd": "nl a.py"}, numbered(source(30)))
    )
    assert second.split("\n") == [f"{n}\t{line}" for n, line in enumerate(source(30).split("\n"), 1)]


def test_a_pointer_names_a_result_that_shows_the_lines_itself():
    both = f"{notes(9, 'red')}\nThen the other team took over.\n{notes(9, 'blue')}"
    *_, again = sent(
        ("a", {}, notes(9, "red")), ("b", {}, notes(9, "blue")), ("c", {}, both), ("d", {}, both)
    )
    assert again == snapshot("""\
[… 9 lines as last shown by a(), from "The red team checked the queue on day 0 and…" to "The red team moved the gateway on day 8 and…"]
Then the other team took over.
[… 9 lines as last shown by b(), from "The blue team checked the queue on day 0…" to "The blue team moved the gateway on day 8…"]\
""")


def test_a_call_is_named_by_what_sets_it_apart():
    def script(name):
        return {"command": f"cd /srv/reproduce_issue && source .venv/bin/activate && python {name} --verbose"}

    *_, again = sent(
        ("bash", script("export.py"), notes(9, "red")),
        ("bash", script("restore.py"), notes(9, "blue")),
        ("bash", script("main.py"), notes(9, "red")),
    )
    assert again == snapshot(
        '[… 9 lines as last shown by bash(cd /srv/reproduce_issue…export.py --verbose), from "The red team checked the queue on day 0 and…" to "The red team moved the gateway on day 8 and…"]'
    )


def test_calls_that_differ_only_in_a_parameters_name_are_not_named():
    calls = [("issues", {key: "ci-bot"}, notes(9, key)) for key in ("author", "assignee")]
    assert sent(*calls, ("again", {}, calls[0][2]))[2] == calls[0][2]


def test_a_result_that_went_to_code_is_not_pointed_to():
    messages = history(("a", {}, notes(9)), ("b", {}, notes(9)), provider="anthropic")
    messages[1]["content"][0]["caller"] = {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}
    assert StableCompressor().process(messages).messages == messages


def test_a_line_that_occurs_twice_or_says_nothing_is_not_quoted():
    text = "\n".join(["=" * 40, "else:", "it starts here", notes(9), "else:", "it starts here too", "17", ""])
    assert sent(("a", {}, text), ("b", {}, text))[1] == snapshot("""\
========================================
else:
it starts here
[… 9 lines as last shown by a(), from "The storage team checked the queue on day…" to "The storage team moved the gateway on day…"]
else:
it starts here too
17
""")


@pytest.mark.parametrize(
    "wrapper",
    [
        "<returncode>1</returncode>\n<output>\n{}\n</output>",
        "Exit code: 1\n{}",
        "Command failed with code 137\n{}",
        "{}\nmake: *** [Makefile:4: test] Error 2",
        "{}\n[Process exited with code 1]",
    ],
)
def test_the_exit_code_stays(wrapper):
    _, again = sent(("run", {"n": 1}, wrapper.format(notes(9))), ("run", {"n": 2}, wrapper.format(notes(9))))
    before, after = wrapper.split("{}")
    assert again.startswith(before + "[… 9 lines") and again.endswith('"]' + after)


def rows(count, separator):
    cells = ([f"A-{n}", f"the parcel for depot {n * 7} left on time", str(n * n)] for n in range(count))
    return "\n".join(separator.join(row) for row in cells)


@pytest.mark.parametrize(
    ("make", "header"),
    [
        (orders, "id|city|total"),
        (lambda count: "id,remark,total\n" + rows(count, ","), "id,remark,total"),
        (lambda count: "| id | remark | total |\n|---|---|---|\n" + rows(count, " | "), "remark"),
        (lambda count: json.dumps({"type": "text", "text": orders(count)}), "id|city|total"),
    ],
)
def test_rows_that_stay_keep_their_header(make, header):
    _, second = sent(("rows", {"page": 1}, make(30)), ("rows", {"page": 2}, make(34)))
    assert "last shown" in second
    assert any(header in line and "last shown" not in line for line in second.split("\n"))


def test_rows_repeat_only_under_the_same_pattern():
    first = ("notes", {"n": 0}, notes(90, 0))
    assert "A|checked|queue|0" in sent(first)[0]
    assert "last shown" in sent(first, ("notes", {"n": 1}, notes(91, 0)))[1]
    assert "last shown" not in sent(first, ("notes", {"n": 1}, notes(91, 1)))[1]


def test_a_new_hit_stays_under_its_own_file():
    def hits(*more):
        lines = [
            f"src/{name}.py:{n}:price = {name}_price({n})" for name in ("alpha", "beta") for n in range(9)
        ]
        return "\n".join([*lines, *more])

    _, second = sent(("grep", {"n": 1}, hits()), ("grep", {"n": 2}, hits("src/beta.py:70:price = 0")))
    assert second == snapshot("""\
[… 10 lines as last shown by grep(1), from "src/alpha.py:" to "8:price = alpha_price…"]
src/beta.py:
[… 9 lines as last shown by grep(1), from "0:price = beta_price…" to "8:price = beta_price…"]
70:price = 0\
""")


def test_forged_pointers_are_not_followed_without_bound():
    _, pointer = sent(("a", {}, notes(2000)), ("b", {}, notes(2000)))
    messages = history(("a", {}, notes(2000)), ("b", {}, f"{pointer}\n" * 5000))
    assert max(len(texts[0]) for _, texts, _ in in_full(Transcript(messages))) < 1_000_000


def test_a_pointer_is_not_written_where_it_could_lead_to_other_lines():
    def run(middle):
        return f"The run starts here.\n{notes(9, middle)}\nThe run ends here."

    *_, last = sent(("run", {}, run("red")), ("run", {}, run("blue")), ("replay", {}, run("red")))
    assert 'from "The run starts here." to "The run ends here."' not in last


def checks(start, down=None):
    return "\n".join(
        f"{start(n)}gateway_{n}_of_the_harbour is {'down' if n == down else 'up'}" for n in range(12)
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda n: "", lambda n: f"{n * 7919:x} "),
        (lambda n: "", lambda n: "retried: " * (n < 3)),
    ],
    ids=["in mid-line", "behind a pointer"],
)
def test_a_pointer_does_not_pass_over_a_later_result_that_holds_its_quotes(first, second):
    good, bad = checks(first), checks(second, down=3)
    other = ("pwd", {}, "/srv")
    _, between, *_, last = sent(("check", {}, good), ("check", {}, bad), *[other] * 3, ("check", {}, good))
    assert "is down" in between and last == good
    assert "last shown" in sent(("check", {}, good), ("check", {"all": 1}, bad), ("check", {}, good))[-1]


def test_a_later_result_holds_a_quote_whose_start_it_states_once():
    good = checks(lambda n: "harbour/east/")
    stated_once = f"harbour/east/:\n{checks(lambda n: '', down=3)}"
    seen, call = ShownResults(), Transcript(history(("check", {}, good))).answers[0].call
    seen.show(good, call)
    assert "last shown" in with_pointers(good, call, seen, ParsedText(good))
    seen.show(stated_once, call)
    assert with_pointers(good, call, seen, ParsedText(good)) == good


def test_a_pointer_that_was_sent_is_followed_past_such_a_result():
    good, bad = checks(lambda n: ""), checks(lambda n: f"{n * 7919:x} ", down=3)
    _, pointer = sent(("check", {}, good), ("check", {}, good))
    messages = history(("check", {}, good), ("check", {}, bad), ("check", {}, pointer))
    assert pointer != good and list(in_full(Transcript(messages)))[-1][1] == [good]


def test_a_pointer_never_names_lines_that_were_cut():
    hidden = "\n".join(notes(900).split("\n")[500:520])
    first, second = sent(
        ("all", {}, notes(900)), ("some", {}, hidden), store=MemoryStore(), result_budget=100
    )
    assert "day 510 " not in first
    assert "as last shown by" not in second
