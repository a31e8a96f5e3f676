"""The HTML report, in a real browser."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support.histories import history, notes, orders, results, said
from support.recordings import json_lines, shop

import tersely

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def report(browser, replay):
    """Open the report. Afterwards, check that it loaded nothing else and logged no fault."""
    page, requests, logged = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: logged.append(message.text))  # as the page's policy does on a refusal
    address = Path("report.html").resolve().as_uri()

    def show(recording, *arguments):
        done = replay(recording, "--html", "report.html", *arguments)
        assert done.exit_code == 0, done.output
        page.goto(address)
        return page

    yield show
    page.close()
    assert (set(requests), logged) == ({address}, [])


def pane(page, side):
    return page.locator(f".result[open] .{side} pre:visible")


def cuts(page):
    return pane(page, "before").locator("del").all_text_contents()


def test_the_table_holds_the_terminals_figures_and_the_caveat(report, replay):
    page = report(shop())
    for row, line in zip(
        page.locator("#bill tbody tr").all(), replay(shop()).stdout.split("\n")[3:8], strict=True
    ):
        assert row.locator("th, td").all_inner_texts() == re.split("  +", line)
    assert "estimates cost, not task success" in page.locator(".caveat").inner_text()


def test_a_loss_is_signed_and_coloured_as_one(report):
    page = report([*shop()[:9], said("openai", "assistant", "It is ORD-10007.")])
    assert page.locator("#bill .keep-last .lead.loss").inner_text().startswith("-")
    assert page.locator("#bill .stable .lead.gain").inner_text().startswith("+")


def test_the_charts_points_read_off_its_axis_add_up_to_each_bill(report, figures):
    each_request, running_total = report(shop()).locator(".plot").all()
    for strategy in figures(shop())["strategies"]:
        for plot, total in ((each_request, sum), (running_total, max)):
            top = int(plot.locator(".up").last.inner_text().replace(",", ""))
            points = plot.locator(f"polyline.{strategy['key']}").get_attribute("points").split()
            costs = [top * (1 - float(point.split(",")[1]) / 100) for point in points]
            assert len(costs) == 6
            assert total(costs) == pytest.approx(strategy["bill"], rel=0.002)


def test_tools_come_largest_first_and_the_small_ones_are_folded(report):
    page = report(history(*[(f"tool{n}", {}, orders(n + 1)) for n in range(13)]))
    names = page.locator("#tools tbody th:visible")
    assert names.all_inner_texts() == [f"tool{n}" for n in range(12, 2, -1)]
    page.get_by_text("3 smaller tools").click()
    assert names.count() == 13


def test_a_result_shows_as_it_was_and_as_it_was_sent_with_exactly_the_cuts_in_red(report):
    page, text = report(shop(), "--result-budget", "2000"), notes(300)
    sent = results(
        tersely.StableCompressor(tersely.MemoryStore(), result_budget=2000).process(shop()).messages
    )[-1]
    assert pane(page, "before").text_content() == text + "\n"
    assert pane(page, "after").text_content() == sent + "\n"
    assert cuts(page) == [line for line in text.split("\n") if line not in sent] != []
    assert pane(page, "after").locator("mark").all_text_contents() == re.findall(r"\[….*?\]", sent)
    page.locator(".result[open]").get_by_label("StableCompressor", exact=True).check()
    assert cuts(page) == []


def test_one_sentence_of_a_line_can_be_red(report):
    sentences = notes(120).split("\n")
    text = "\n\n".join(" ".join(sentences[n : n + 3]) for n in range(0, 120, 3))
    page = report(history(("read", {}, text), task="What happened on day 61?"), "--result-budget", "100")
    sent, red = pane(page, "after").text_content(), " ".join(cuts(page))
    assert [s for s in sentences if s not in red] == [s for s in sentences if s in sent] != []


def test_lines_that_a_pointer_replaces_are_red_even_where_one_recurs(report):
    shown = notes(10) + "\nreturn None\n" + notes(10, "billing")
    longer = f"{shown}\n{notes(2, 'search')}\nreturn None\n{notes(2, 'design')}"
    page = report(history(("read", {"n": 1}, shown), ("read", {"n": 2}, longer)))
    pointer, *_ = pane(page, "after").text_content().split("\n")
    assert pane(page, "after").locator("mark").all_text_contents() == [pointer]
    assert cuts(page) == shown.split("\n")


def test_a_table_has_nothing_red_until_rows_go(report):
    messages = history(("list_orders", {}, orders(60)))
    assert cuts(report(messages)) == []
    page = report(messages, "--result-budget", "200")
    sent, red = pane(page, "after").text_content(), " ".join(cuts(page))
    ids = [order["id"] for order in json.loads(orders(60))]
    assert [i for i in ids if i in red] == [i for i in ids if i not in sent] != []


def test_markup_stays_text_wherever_a_recording_supplies_it(report):
    markup = '</pre></code>"><img src=x.png><script>document.title=1</script><style></style>&lt;{{7}}'
    text = f"{markup}\n{orders(5)}"
    Path("<img src=y.png>.json").write_text("not JSON")
    page = report(history((markup, markup, text)), "<img src=y.png>.json", "--exclude-tool", markup)
    page.locator(".result summary").click()
    assert page.locator("body img, body script, body style").count() == 0
    assert pane(page, "before").text_content() == pane(page, "after").text_content() == text + "\n"
    assert page.locator("#tools tbody th").inner_text() == markup
    assert "<img src=y.png>.json, line 1" in page.locator("#warnings").text_content()


def test_control_characters_and_lone_surrogates_show(report):
    page = report(history(("get", {}, "a\0b\x1bc\ud800d")))
    assert page.locator(".before pre").text_content() == "a␀b␛c?d\n"


@pytest.mark.parametrize("width", [320, 768, 1280])
def test_nothing_runs_off_the_side_and_results_stack_only_when_narrow(report, width):
    page = report(json_lines(shop(), history(("t" * 200, {"q": "x" * 500}, "y" * 3000))))
    page.set_viewport_size({"width": width, "height": 800})
    before, after = (pane(page, side).bounding_box() for side in ("before", "after"))
    assert (before["y"] == after["y"]) == (width > 760)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("arguments", ["", "--input-price 0", "--input-price 0.01", "--strategy keep-last"])
def test_one_request_without_tools_still_makes_a_report(report, arguments):
    page = report([said("openai", "user", "Hi")], *arguments.split())
    assert page.locator("h2").all_inner_texts()[1:] == [
        "What the bill is for",
        "Cost per request",
        "How this is counted",
        "What to do",
    ]
    assert "hold no tool results" in page.locator("#bill").inner_text()
    labels = page.locator(".plot").first.locator(".up").all_inner_texts()
    assert len(set(labels)) == len(labels)


@pytest.mark.parametrize(
    "line",
    [
        "2026-04-22T16:09:{n:02}.{n}7193Z ERROR job_{n}x failed on the shelf",
        "/srv/shop/app/handlers/job_{n}x.py",
    ],
    ids=["dates", "folders"],
)
def test_what_lines_share_is_not_red_where_it_is_stated_once(report, line):
    lines = [line.format(n=n) for n in range(60)]
    messages = history(("bash", {}, "\n".join(lines)))
    page = report(messages)
    assert lines[30] not in pane(page, "after").text_content()
    assert cuts(page) == []
    page = report(messages, "--result-budget", "150")
    sent = pane(page, "after").text_content()
    assert lines != cuts(page) == [line for n, line in enumerate(lines) if f"job_{n}x" not in sent] != []
