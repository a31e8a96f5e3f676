"""What a cut shows keeps its owner and its state."""

import base64
import json
import random
import re

import pytest
from inline_snapshot import snapshot
from support.samples import SAMPLES

from tersely import ConfigError, MemoryStore, compress
from tersely.content import ParsedText


def clock(n):
    return f"10:{n // 60:02}:{n % 60:02}"


def counts(shown, state):
    """The count that stands under the example of each state."""
    return {value: int(count) for value, count in re.findall(rf"{state}.*\n\[… (\d+) lines like this", shown)}


@pytest.mark.parametrize(
    "heading",
    [
        "==> web{}.log <==",
        "[web{}]",
        "--- web{} ---",
        "web{}:",
        "## web{}",
        "\n/var/log/web{}.log",
        "Host web{}",
        "$ ssh web{}",
        "\nweb{}\n=====",
        "[ops@web{} ~]$ tail app.log",
        "pod/web{}-5f (namespace shop)",
        "(web{})",
        "10.1.1.1 | web{} | rc=0",
    ],
)
@pytest.mark.parametrize("kind", ["log", "text"])
def test_a_line_stands_under_its_own_heading(heading, kind):
    lines = []
    for host in range(1, 5):
        lines += [heading.format(host), *(f"{clock(n)} INFO served {host * 1000 + n}" for n in range(60))]
    lines[150] = "10:00:27 ERROR disk full"
    above = compress("\n".join(lines), budget=120, kind=kind).text.partition("disk full")
    assert above[1]
    assert re.findall(r"web\d", above[0])[-1] == "web3"


@pytest.mark.parametrize("gap", ["\n", ""])
def test_a_row_stands_under_its_own_header(gap):
    text = "id,name,total\n" + "".join(f"{n},buyer{n},{3 * n}\n" for n in range(150))
    text += f"{gap}sku,depot,stock\n" + "".join(f"S{n},depot{n},{7 * n}\n" for n in range(150))
    above = compress(text, budget=90, query="depot77", kind="text").text.partition("S77,depot77")
    assert above[1]
    assert "sku,depot,stock" in above[0]


def test_a_record_is_kept_whole():
    text = "".join(f"Name: box{n}\nAddress: 10.0.0.{n}\nOwner: team{n}\nRack: r{n}\n" for n in range(80))
    assert compress(text, budget=50, query="team33", kind="text").text == snapshot("""\
[… lines 1-132 omitted]
Name: box33
Address: 10.0.0.33
Owner: team33
Rack: r33
[… lines 137-320 omitted]\
""")


def test_an_outage_is_not_counted_among_successes():
    text = "".join(
        f'10.0.{n % 9}.{n % 250} - - [01/Mar/2026:{clock(n)}] "GET /orders/{n} HTTP/1.1" '
        f"{200 if n < 400 else 502} {n}\n"
        for n in range(1000)
    )
    assert counts(compress(text, budget=200).text, r'" (\d+)') == {"200": 400, "502": 600}


@pytest.mark.parametrize(
    ("line", "states"),
    [
        ("job {} finished with exit code {}", ["0", "1", "137"]),
        ("upstream {} answered {}", ["200", "404", "503"]),
        ("probe of node-{} says healthy={}", ["true", "false"]),
        ("order {} is now {}", ["shipped", "pending", "lost", "returned"]),
        ("batch {} ended with result {}", ["0", "1205", "40001"]),
    ],
)
def test_each_state_has_a_line_and_a_true_count(line, states):
    drawn = random.Random(1).choices(states, range(1, len(states) + 1), k=600)
    text = "\n".join(f"{clock(n)} {line.format(n, state)}" for n, state in enumerate(drawn))
    assert counts(compress(text, budget=220).text, r"(\w+)(?=\n)") == {
        state: drawn.count(state) for state in states
    }


@pytest.mark.parametrize("line", ["call {} ended rpc.code={}", "call {} came back {}"])
def test_a_sure_state_may_have_many_values(line):
    states = [
        "OK",
        "Canceled",
        "Internal",
        "NotFound",
        "Unavailable",
        "Aborted",
        "DataLoss",
        "Unknown",
        "OutOfRange",
        "Exhausted",
    ]
    drawn = random.Random(1).choices(states, k=600)
    text = "\n".join(f"{clock(n)} {line.format(n, state)}" for n, state in enumerate(drawn))
    assert counts(compress(text, budget=500).text, r"(\w+)(?=\n)") == {s: drawn.count(s) for s in states}


def test_a_port_is_not_taken_for_the_status():
    text = "".join(f"{clock(n)} PUT /files/{n} 443 {201 if n < 100 else 507} {n}\n" for n in range(500))
    assert counts(compress(text, budget=200).text, r"443 (\d+)") == {"201": 100, "507": 400}


def test_a_failure_is_shown_in_each_section_that_has_it():
    text = "".join(
        f"--- web{host} ---\n"
        + "".join(f"{clock(n)} GET /cart/{n} {503 if host in (2, 4) else 200} {n}ms\n" for n in range(50))
        for host in range(6)
    )
    assert re.findall(r"(web\d) ---\n.* 503 ", compress(text, budget=200).text) == ["web2", "web4"]


def test_the_one_odd_card_of_a_page_stays_with_its_name():
    cards = [(f"pump-{n}", "Out of order" if n == 41 else "Running") for n in range(90)]
    page = "<html><body>" + "".join(f"<div><div>{name}</div><div>{s}</div></div>" for name, s in cards)
    assert "pump-41\n\nOut of order" in compress(page, budget=150).text
    snapshot_ = "- main [ref=e1]:\n" + "".join(
        f'  - heading "{name}" [level=3] [ref=e{n}0]\n  - paragraph [ref=e{n}1]: {state}\n'
        for n, (name, state) in enumerate(cards, 1)
    )
    assert re.search(r'"pump-41".*\n.*: Out of order', compress(snapshot_, budget=200).text)


def test_a_page_keeps_each_state_of_a_table_in_which_nothing_sounds_bad():
    rows = "".join(f"<tr><td>n{n}</td><td>{'Draining' if n == 70 else 'Ready'}</td></tr>" for n in range(120))
    shown = compress(f"<html><table><tr><th>Node</th><th>State</th></tr>{rows}</table>", budget=120).text
    assert "|n70|Draining|" in shown
    assert f"omitted rows by State: Ready ({119 - shown.count('|Ready|')})" in shown


def test_a_state_is_the_same_however_old_it_is():
    text = "NAME      STATUS                       IMAGE\n" + "".join(
        f"job-{n:<6}{f'Exited ({139 if n == 88 else 0}) {n + 2} minutes ago':29}app:{n}\n" for n in range(150)
    )
    shown = compress(text, budget=150).text
    assert "job-88|Exited (139) 90 minutes ago" in shown
    assert f"by STATUS: Exited (0) ({149 - len(re.findall(r'[(]0[)] [0-9]', shown))})" in shown


@pytest.mark.parametrize("as_csv", [True, False])
def test_a_state_with_an_age_keeps_one_case_in_any_notation(as_csv):
    states = {f"job{n}": "Paused 2 days ago" if n > 150 and n % 3 == 2 else "Up 3 hours" for n in range(300)}
    rows = "id,status,size\n" + "".join(f"{job},{s},{n * 7}\n" for n, (job, s) in enumerate(states.items()))
    assert "Paused 2 days ago" in compress(rows if as_csv else json.dumps(states), budget=110).text


@pytest.mark.parametrize("query", [None, "what happened to the shop?"])
def test_many_alike_failures_do_not_cost_the_one_message(query):
    entries = [
        {
            "time": clock(n),
            "trace": f"{n * 7919**5:x}"[-16:],
            "status": 200 if n % 4 else 404,
            "msg": "served",
        }
        for n in range(1, 800)
    ]
    entries[500] |= {"status": 500, "msg": "the pool has no free connection"}
    shown = compress("\n".join(map(json.dumps, entries)), budget=300, query=query).text
    assert "500|the pool has no free connection" in shown
    assert "columns omitted" not in shown


def test_a_status_that_is_spread_over_patterns_is_counted_as_a_whole():
    requests = [(verb, agent) for verb in ("GET", "POST") for agent in ("curl", "Mozilla like Gecko")]
    text = "".join(
        f'[{clock(n)}] "{requests[n % 4][0]} / HTTP/1.1" {200 if n % 5 < 2 else 502} "{requests[n % 4][1]}"\n'
        for n in range(500)
    )
    assert "[… all 500 such lines by status: 502 (300), 200 (200)]" in compress(text, budget=200).text


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("store", [None, MemoryStore()])
def test_the_figure_for_a_budget_that_is_too_small_works(name, store):
    text = SAMPLES[name][0]()
    with pytest.raises(ConfigError, match="Use at least") as caught:
        compress(text, budget=1, store=store)
    enough = int(str(caught.value).split()[-1].rstrip("."))
    assert compress(text, budget=enough, store=store).compression_summary.output_tokens <= enough


def test_a_long_line_that_goes_whole_is_told_of_by_its_number():
    lines = ["10:00:00 INFO start", "10:00:01 INFO " + "payload, " * 2000, "10:00:02 ERROR disk full"]
    assert compress("\n".join(lines), budget=32).text == f"{lines[0]}\n[… line 2 omitted]\n{lines[2]}"


NOISE = random.Random(1).randbytes(4000)
BULK = {
    "base64": base64.encodebytes(NOISE).decode(),
    "hex dump": "".join(f"{n:08x}: {NOISE[n : n + 16].hex(' ', 2)}\n" for n in range(0, 4000, 16)),
    "build": "".join(f"compiling module_{n}.c with {n * 37 % 101} symbols\n" for n in range(600)),
}


@pytest.mark.parametrize("name", BULK)
def test_noise_is_cut_early(name):
    assert ParsedText(BULK[name], for_model=True).budget_for(5000, None) in range(1000, 2001)


def test_a_list_that_was_asked_for_is_not():
    words = random.Random(2)
    text = "".join(
        f"{''.join(words.choices('abcdefgh', k=6))} {''.join(words.choices('klmnop', k=5))}\n"
        for _ in range(900)
    )
    assert ParsedText(text, for_model=True).budget_for(5000, None) is None


@pytest.mark.parametrize(
    ("line", "usual", "odd"),
    [
        ("job:{n}:result:{state}", "0", "3"),
        ("moved /data/{state}/f{n}.csv", "done", "quarantine"),
        ("任务{n}执行{state}", "成功", "失败"),
        ("served" + " k=1" * 40 + " verdict={state}", "7", "9"),
    ],
)
def test_an_odd_state_is_found_inside_a_word_or_far_along(line, usual, odd):
    lines = [f"{clock(n)} {line.format(n=n, state=odd if n == 333 else usual)}" for n in range(600)]
    shown = compress("\n".join(lines), budget=450).text
    assert lines[333] in shown
    assert "[… 599 lines like this in all]" in shown


@pytest.mark.parametrize(
    ("line", "good", "bad"),
    [
        ("process {n} ended, result {state}", "0x00000000", "0xC0000005"),
        ("query {n} sqlstate={state}", "00000", "40001"),
        ("mail {n} relayed, dsn={state}", "2.0.0", "5.1.1"),
    ],
)
def test_a_long_code_is_a_state(line, good, bad):
    text = "\n".join(f"{clock(n)} {line.format(n=n, state=bad if n % 3 else good)}" for n in range(600))
    assert counts(compress(text, budget=150).text, f"({good}|{bad})") == {good: 200, bad: 400}


def test_each_status_is_counted_where_nothing_names_it():
    statuses = [200, 201, 204, 301, 302, 304, 400, 401, 404, *[502] * 11]
    text = "\n".join(f"{clock(n)} 10.0.0.{n % 199} /p/{n} {statuses[n % 20]} {n * 37}" for n in range(1000))
    found = counts(compress(text, budget=600).text, r"/p/\d+ (\d+)")
    assert found == {str(status): 50 * statuses.count(status) for status in statuses}


def test_a_rare_word_among_a_dozen_stays():
    usual = ["Running", "Pending", "Starting", "Stopping", "Draining", "Syncing", "Idle", "Ready", "Waiting"]
    text = "\n".join(
        f"{clock(n)} pod api-{n} is {'Evicted' if n == 400 else usual[n % 9]}" for n in range(800)
    )
    assert "api-400 is Evicted" in compress(text, budget=150).text


def test_the_one_record_that_differs_stays():
    text = "".join(f"[s{n}]\nport = {8000 + n}\nenabled = {'no' if n == 71 else 'yes'}\n" for n in range(120))
    assert "[s71]\nport = 8071\nenabled = no\n" in compress(text, budget=120).text


@pytest.mark.parametrize(
    "heading",
    ["▶ web{}", "# web{}.log", "web{} | CHANGED | rc=0 >>", "make[1]: Entering directory '/src/web{}'"],
)
def test_a_line_keeps_its_heading_among_many(heading):
    lines = []
    for host in range(30):
        lines += [heading.format(host), *(f"{clock(n)} INFO served {host * 100 + n}" for n in range(19))]
    lines[17 * 20 + 9] = "10:00:08 ERROR disk full"
    above = compress("\n".join(lines), budget=120).text.partition("disk full")
    assert above[1]
    assert re.findall(r"web\d+", above[0])[-1] == "web17"


def test_the_counts_of_one_tool_do_not_stand_under_the_next():
    text = "$ flake8\n" + "".join(f"a{n % 4}.py:{n}:1: E501 line too long\n" for n in range(1, 60))
    text += "$ mypy\n" + "".join(f"a{n % 3}.py:{n}: error: Bad value {n}  [arg-type]\n" for n in range(1, 40))
    first, _, second = compress(text, budget=250).text.partition("$ mypy")
    assert "all 59 findings by rule" in first
    assert "all 39 findings by rule" in second


def test_a_group_of_exceptions_keeps_its_members():
    frames = "".join(
        f'  |   File "/usr/lib/python3/run{n}.py", line {n}, in call\n  |     go()\n' for n in range(40)
    )
    text = f"""\
___ test_order ___
  + Exception Group Traceback (most recent call last):
{frames}  | ExceptionGroup: many (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | ValueError: bad quantity
    +---------------- 2 ----------------
    | TypeError: bad sku
    +------------------------------------
=== 1 failed in 0.1s ===
"""
    shown = compress(text, budget=100).text
    assert "ValueError: bad quantity" in shown
    assert "TypeError: bad sku" in shown


def test_a_line_keeps_its_heading_in_a_very_long_text():
    lines = [line for n in range(220) for line in (f"[web{n}]", *(f"tick {k}" for k in range(97 + n % 5)))]
    lines[lines.index("[web170]") + 50] = "ERROR disk full"
    above = compress("\n".join(lines), budget=200).text.partition("disk full")
    assert above[1]
    assert re.findall(r"web\d+", above[0])[-1] == "web170"


def test_a_count_of_omitted_rows_stands_under_their_own_marker():
    def steps(job):
        return [{"name": f"step{n}", "status": "failed" if (job, n) == (30, 7) else "ok"} for n in range(25)]

    text = json.dumps({f"job{job}": {f"about{job}": job, "steps": steps(job)} for job in range(60)})
    found = re.findall(
        r"\[… (\d+) (.*) omitted\]\n\[… omitted rows by status: ok \((\d+)\)", compress(text, budget=300).text
    )
    assert found
    assert all(what.endswith("rows") and int(gone) <= int(counted) for gone, what, counted in found)


def test_the_record_that_differs_comes_before_those_that_are_alike():
    def unit(n, state="running", more=""):
        fields = "".join(f"{key}: {n}\n" for key in ("Slot", "Port", "Uptime", "Memory", "Threads"))
        return f"Name: worker{n}\n{fields}State: {state}\n{more}\n"

    odd = unit(4, "waiting", "Reason: evicted\nLast seen: yesterday\n")
    shown = compress("".join(odd if n == 4 else unit(n) for n in range(7)), budget=110).text
    assert re.search(r"Name: worker4\n(?:(?!Name).*\n)*State: waiting\nReason: evicted", shown)


def test_each_of_a_few_troubles_is_named_among_routine_lines():
    text = "".join(f"Merging part{n}.c\n" + f"Conflict in part{n}.c\n" * (n % 20 == 7) for n in range(120))
    assert len(re.findall(r"Conflict in part\d+", compress(text, budget=200).text)) == 6


def test_the_one_hit_in_other_words_stays():
    text = "".join(
        f"pkg{n // 30}/main.go:{n + 1}:2: {'unreachable code' if n == 58 else f'f{n} copies a lock'}\n"
        for n in range(120)
    )
    assert "59:2: unreachable code" in compress(text, budget=150).text


def test_names_in_another_state_stay_under_their_own_heading():
    text = "Staged:\n" + "".join(f"\tmodified:   services/billing/step_{n}.py\n" for n in range(120))
    text += "\nUnmerged:\n" + "".join(f"\tboth modified:   services/billing/rate_{n}.py\n" for n in range(5))
    unmerged = compress(text, budget=250).text.partition("Unmerged:")[2]
    assert re.findall(r"rate_(\d)", unmerged) == list("01234")
