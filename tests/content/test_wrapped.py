import pytest
from support import samples

from tersely import compress


@pytest.mark.parametrize(
    "wrapping",
    [
        "HTTP/1.1 200 OK\n\n%s\n",
        "Result: %s",
        "<output>%s</output>",
        "%s\nExit code: 0\n",
        "Here is what the service sent.\n\n```json\n%s\n```\n\nTell me what failed.\n",
    ],
)
def test_wrapped_json_is_found(wrapping):
    text = wrapping % samples.json_text()
    form = compress(samples.json_text()).text
    assert compress(text).text.split() == (wrapping % f"\n{form}\n").split()
    cut = compress(text, query="ord-1017", budget=180).text
    assert "\nord-1017|" in cut
    assert set((wrapping % " ").split()) <= set(cut.split())


def test_a_diff_inside_tags_is_cut_as_a_diff():
    text = f"<returncode>1</returncode>\n<output>\n{samples.diff()}</output>"
    cut = compress(text, budget=200).text
    assert cut.startswith("<returncode>1</returncode>\n<output>\ndiff src/shop/part_0.py\n")
    assert cut.endswith("\n</output>")
    assert all(f"src/shop/part_{n}.py" in cut for n in range(8))


def test_line_ranges_inside_a_wrapping_count_from_the_top():
    text = f"<output>\n{samples.log()}</output>"
    assert "-101 omitted]\n" + text.split("\n")[101] in compress(text, budget=140).text


def test_wrapped_source_code_keeps_its_line_ends():
    text = f"<output>\n{samples.code()}</output>".replace("\n", "\r\n")
    assert "def cedar_2(order):\r\n\ttotal =" in compress(text, query="cedar_2", budget=150).text
