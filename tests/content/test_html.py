import re

from inline_snapshot import snapshot
from support import samples

from tersely import compress

PAGE = """<!doctype html><html><head><title>Ferries</title><style>p { color: red }</style></head><body>
<script>track("%s")</script><p hidden>ParsedText</p>
<h2>Times &amp; fares</h2><p>Read the <a href="/rules">rules. All</a> of them.<br>E = mc<sup>2</sup></p>
<table><tr><th>Route</th><th>Fare</th></tr>
<tr><td rowspan="2">North</td><td>4|5</td></tr><tr><td>6</td></tr></table>
<ol start="3"><li>Book<ul><li>online</li></ul></li><li>Board</li></ol><pre>a  =  1
  b</pre></body></html>"""


def test_html_cells_keep_what_their_span_icon_or_box_showed():
    rows = (
        "<tr><th>Plan</th><th>Web</th><th>Phone</th></tr>"
        '<tr><td>Support</td><td colspan="2">Included</td></tr>'
        '<tr><td>Backups</td><td><svg aria-label="Yes"></svg></td><td><input type="checkbox"></td></tr>'
        "<tr><td>Price</td><td><strike>9</strike> 7</td><td>5</td></tr>"
    )
    page = f"<!doctype html><html><head><script>{'track();' * 200}</script></head><body><table>{rows}</table>"
    assert compress(page, budget=100).text == snapshot("""\
[… HTML markup omitted]
|Plan|Web|Phone|
|-|-|-|
|Support|Included|Included|
|Backups|![Yes]|[ ]|
|Price|~~9~~ 7|5|\
""")


def test_html_is_unchanged_until_it_must_be_cut():
    assert compress(PAGE).text == PAGE


def test_html_becomes_the_text_that_it_shows():
    assert compress(PAGE % ("x " * 500), budget=150).text == snapshot("""\
[… HTML markup omitted]
# Ferries

## Times & fares

Read the [rules. All](/rules) of them.
E = mc^2

|Route|Fare|
|-|-|
|North|4\\|5|
|North|6|

3. Book
   - online
4. Board

```
a  =  1
  b
```\
""")


def test_html_is_then_cut_as_prose():
    cut = compress(samples.html(), query="When does the ferry leave?", budget=60).text
    assert "The ferry to the island is run by the port. It leaves at 06:45 daily." in cut
    assert "<" not in cut


def shown(body, budget=100):
    return compress(f"<html><head><script>{'track();' * 900}</script></head>{body}", budget=budget).text


def test_neighbouring_values_stay_apart_and_words_stay_whole():
    body = "<p><span>19</span><span>99</span>, 5<i>50</i>, "
    body += "<span>Size</span><span>XL</span>, <b>Fer</b><i>ry</i></p>"
    assert shown(body).endswith("19 99, 5 50, Size XL, Ferry")


def test_a_form_shows_its_choices():
    body = '<select><option>S</option><option selected>M</option></select><input value="Ada">'
    assert shown(body + '<input type="password" value="x">').endswith("S\n\n[x] M\n\n[Ada]")


def test_spans_out_of_all_proportion_are_not_laid_out():
    rows = "".join(f"<tr><td colspan=1000 rowspan=1000>a{n}</td><td>b{n}</td></tr>" for n in range(40))
    assert re.findall(r"a\d+", shown(f"<table>{rows}</table>", 1000)) == [f"a{n}" for n in range(40)]


def test_a_cell_spans_as_many_rows_as_it_says():
    rows = "<tr><td rowspan=70>North</td><td>0</td></tr>" + "<tr><td>1</td></tr>" * 69
    assert shown(f"<table>{rows}</table>", 1000).count("|North|") == 70


def test_a_list_keeps_the_numbers_that_it_shows():
    assert shown("<ol reversed><li>tin<li>lead<li>gold</ol>").endswith("3. tin\n2. lead\n1. gold")
    assert shown("<ol><li>tin<li value=7>lead<li>gold</ol>").endswith("1. tin\n7. lead\n8. gold")


def test_a_link_that_is_struck_out_stays_so():
    assert shown("<p><del><a href='/v1'>old</a></del> new").endswith("~~[old](/v1)~~ new")


def test_a_cut_table_keeps_its_failed_row_and_counts_the_others():
    rows = "".join(f"<tr><td>job-{n}<td>{'failed' if n == 171 else 'ok'}" for n in range(200))
    cut = shown(f"<h1>Jobs</h1><table><tr><th>name<th>status{rows}</table>", budget=150)
    assert "|job-171|failed|" in cut
    assert f"[… omitted rows by status: ok ({199 - cut.count('|ok|')})]" in cut
