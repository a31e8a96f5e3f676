import json

import pytest
from support import samples

from tersely import compress, count_tokens


def test_the_text_goes_to_standard_output_and_the_saving_to_standard_error(tersely):
    text = samples.json_text()
    done = tersely("compress", stdin=text.encode())
    assert done.stdout.decode() == compress(text).text
    assert done.stderr.decode().startswith(
        f"{count_tokens(text):,} -> {count_tokens(compress(text).text):,} tokens"
    )


def test_a_cut_is_expanded_from_the_default_store_until_it_is_pruned(tersely, tmp_path):
    (tmp_path / "app.log").write_text(samples.log())
    result = json.loads(tersely("compress", "app.log", "--budget", "100", "--json").stdout)
    assert (result["kind"], result["lossless"]) == ("log", False)
    assert result["output_tokens"] <= 100

    assert tersely("prune").stdout == b"Deleted 0 entries.\n"
    assert tersely("expand", result["ref"], "--lines", "5").stdout.decode() == samples.log().split("\n")[4]
    assert tersely("prune", "--older-than", "0").stdout == b"Deleted 1 entry.\n"
    gone = tersely("expand", result["ref"])
    assert gone.returncode == 1
    assert b"Run the tool again" in gone.stderr


def test_bytes_that_are_not_utf8_pass_through(tersely):
    assert tersely("compress", stdin=b"caf\xe9 ouvert\r\n").stdout == b"caf\xe9 ouvert\r\n"


def test_count(tersely):
    assert tersely("count", stdin=b"hello world").stdout == b"2\n"


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["compress"], bytes(range(256)), b"binary"),
        (["compress"], "words".encode("utf-16"), b"UTF-16"),
        (["compress", "missing.txt"], b"", b"No such file"),
        (["compress", "--kind", "nope"], b"text", b"Unknown kind"),
        (["compress", "--budget", "2"], samples.log().encode(), b"too small"),
        (["prune", "--older-than", "soon"], b"", b"no age"),
    ],
    ids=range(6),
)
def test_bad_input_gets_a_message_and_no_traceback(tersely, arguments, stdin, message):
    done = tersely(*arguments, stdin=stdin)
    assert done.returncode != 0
    assert message in done.stderr
    assert b"Traceback" not in done.stderr


def test_the_off_variable_lets_a_text_through(tersely, place):
    place["env"]["TERSELY_OFF"] = "1"
    assert (
        tersely("compress", "--budget", "100", stdin=samples.log().encode()).stdout.decode() == samples.log()
    )
