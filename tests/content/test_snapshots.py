"""Browser snapshots, in the notation of Playwright."""

import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support.samples.lines import snapshot_of_orders

from tersely import compress

POINTER = " [cursor=pointer]"
PIECE = re.compile(r' \{|\}|; |(?:"(?:[^"\\]|\\.)*"|(?! \{|\}|; )[^"])+')


def elements(text):
    """The depth, key and text of each element in the short form, read as a model would."""
    for line in text.splitlines():
        if not line.startswith("[… "):
            depth, line = (len(line) - len(line.lstrip())) // 2, line.lstrip().removeprefix("- ")
            is_folded = line.endswith("}") and " {" in line
            for piece in PIECE.findall(line) if is_folded else [line]:
                depth += (piece == " {") - (piece == "}")
                if piece not in (" {", "}", "; "):
                    value = yaml.load(piece, yaml.BaseLoader)
                    key, words = next(iter(value.items())) if isinstance(value, dict) else (value, "")
                    yield depth, re.sub(r"(?<!\[)ref=e\d+", r"[\g<0>]", key), words


def read_back(text):
    stated = re.match(r"\[… every (.*) with a ref also has cursor=pointer(.*)\]", text)
    roles, how = (re.split(", | and ", stated[1]), stated[2]) if stated else ([], "")
    around = []
    for depth, key, words in elements(text):
        del around[depth:]
        is_named = key.split()[0] in roles and not (
            "unless" in how and any(POINTER in each for each in around)
        )
        is_inside = "as do" in how and any(each.split()[0] in roles and "[ref=e" in each for each in around)
        around.append(key + POINTER * ("[ref=e" in key and (is_named or is_inside)))
        yield depth, around[-1], words


def as_yaml_reads(items, depth=0):
    for item in items:
        key, value = next(iter(item.items())) if isinstance(item, dict) else (item, "")
        yield depth, key, "" if isinstance(value, list) else value
        if isinstance(value, list):
            yield from as_yaml_reads(value, depth + 1)


WORDS = st.sampled_from(
    ["Pay", "one; two", "a {b} c", 'say "hi"', "Note: this", '5" nail', "end;", "[ref=x]"]
)
NODES = st.tuples(
    st.sampled_from(["row", "cell", "link", "link", "generic"]), st.none() | WORDS, st.booleans()
)
TREES = st.recursive(
    st.tuples(NODES, st.none() | WORDS),
    lambda trees: st.tuples(NODES, st.lists(trees, min_size=1, max_size=4)),
    max_leaves=30,
)


def written(trees, refs, repeats_cursor, depth=1, in_link=False):
    for (role, name, has_ref), content in trees:
        has_pointer = (role == "link" or in_link) if repeats_cursor else (role == "link" and not in_link)
        key = role + (f" {json.dumps(name)}" if name else "")
        key += f" [ref=e{next(refs)}]{POINTER * has_pointer}" if has_ref or role == "link" else ""
        line = "  " * depth + "- " + (f"'{key}'" if re.search(r": |[{}]", key) else key)
        if isinstance(content, list):
            yield line + ":"
            yield from written(content, refs, repeats_cursor, depth + 1, in_link or role == "link")
        else:
            quoted = content and (json.dumps(content) if re.search(r": |[{}]|^\[", content) else content)
            yield f"{line}: {quoted}" if content else line


@settings(max_examples=40)
@given(st.lists(TREES, min_size=1, max_size=5), st.booleans())
def test_the_short_form_reads_back(trees, repeats_cursor):
    lines = written(trees * 3, iter(range(2, 10**6)), repeats_cursor)
    text = "\n".join(["- main [ref=e1]:", *lines, ""])
    result = compress(text, kind="snapshot")
    assert len(result.text) < len(text)
    assert list(read_back(result.text)) == list(as_yaml_reads(yaml.load(text, yaml.BaseLoader)))


def test_a_row_stands_on_one_line():
    assert compress(snapshot_of_orders(8)).text.split("\n")[:6] == [
        "[… every link with a ref also has cursor=pointer]",
        "- main ref=e1:",
        '  heading "Orders" [level=1] ref=e2',
        "  table ref=e3:",
        '    row ref=e4 {columnheader "Order" ref=e5; columnheader "State" ref=e6; columnheader ref=e7}',
        '    row ref=e10 {cell ref=e11 {link "1000" ref=e12 {/url: /orders/1000}}; cell "paid" ref=e13; '
        'cell ref=e14 {button "Refund" ref=e15}}',
    ]


def test_a_row_that_breaks_off_is_not_closed():
    text = snapshot_of_orders(8).partition('      - cell "paid" [ref=e83]')[0]
    assert compress(text).text.split("\n")[-5:] == snapshot(
        [
            "    row ref=e80:",
            "      cell ref=e81:",
            '        link "1007" ref=e82:',
            "          /url: /orders/1007",
            "",
        ]
    )


@pytest.mark.parametrize("budget", [300, 500, 900])
@pytest.mark.parametrize("query", [None, "refund order 1017"])
def test_a_cut_keeps_whole_rows_under_their_header(budget, query):
    text = f"### Page\n- Page Title: Orders\n### Snapshot\n```yaml\n{snapshot_of_orders(60)}```\n"
    shown = compress(text, budget=budget, query=query).text
    rows = [line for line in shown.split("\n") if "Refund" in line]
    assert all(re.search(r'row .*link "10\d\d".*cell "(paid|disputed)"', row) for row in rows)
    assert shown.index('heading "Orders"') < shown.index('columnheader "State"') < shown.index(rows[0])
    assert ('"1017"' if query else '"disputed"') in shown
    assert len(rows) + sum(map(int, re.findall(r"(\d+) of 60 rows omitted", shown))) == 60


def test_a_cut_says_how_the_omitted_rows_divide():
    shown = compress(snapshot_of_orders(60), budget=400).text
    paid = shown.count('cell "paid"')
    assert f"[… omitted rows by State: paid ({59 - paid})]" in shown


@pytest.mark.parametrize("step", [1, -1])
def test_a_button_keeps_the_text_that_says_what_it_is_for(step):
    records = [[f"- text: user{n}@example.com", f'- button "Remove" [ref=e{n}]'][::step] for n in range(90)]
    text = '- heading "Users" [ref=e100]\n' + "".join(f"{one}\n{other}\n" for one, other in records)
    lines = compress(text, budget=300).text.split("\n")
    buttons = {at: line.partition("ref=e")[2] for at, line in enumerate(lines) if "Remove" in line}
    assert len(buttons) > 5
    assert all(lines[at - step] == f"- text: user{n}@example.com" for at, n in buttons.items())


def test_a_head_of_plain_cells_names_the_columns():
    def row(n, *cells):
        return f"    - row [ref=r{n}]:\n" + "".join(f'      - cell "{cell}" [ref=e{n}]\n' for cell in cells)

    rows = "".join(row(n, f"job{n}", "failed" if n in (60, 70) else "done") for n in range(1, 100))
    text = f"- table [ref=t]:\n  - rowgroup:\n{row(0, 'Job', 'State')}  - rowgroup:\n{rows}"
    shown = compress(text, budget=200, query="job42").text
    assert 'cell "State"' in shown
    assert shown.count('cell "failed"') == 2
    assert re.search(r"omitted rows by State: done \(\d+\)\]", shown)


def test_a_ref_does_not_run_into_what_follows_it():
    text = "- main [ref=e1]:\n" + "".join(f'  - button "Go {n}" [ref=e{n}]\n' for n in range(2, 40))
    assert "e140" not in compress(text + "  - cell [ref=e14]0\n").text
