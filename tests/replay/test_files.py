import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from inline_snapshot import snapshot
from support.histories import FORMATS, MESSAGES_KEYS, history, orders, said
from support.recordings import json_lines, shop

from tersely import count_tokens
from tersely.cli import main

SHORT = history(("list_orders", {"city": "Tromsø"}, orders(5)), task="Où est ma commande ?")
SHAPES = {
    "list": lambda key, messages: json.dumps(messages, indent=2, ensure_ascii=False),
    "body": lambda key, messages: json.dumps({"model": "m", key: messages}, indent=2, ensure_ascii=False),
    "lines": lambda key, messages: json_lines({"id": 1, key: messages}),
    "lines of messages": lambda key, messages: json_lines({"messages": messages}),
    "a message a line": lambda key, messages: json_lines(*messages),
    "batch": lambda key, messages: json_lines({"custom_id": "1", "body": {key: messages}}),
    "list of bodies": lambda key, messages: json.dumps([{key: messages}], ensure_ascii=False),
}


@pytest.mark.parametrize("provider", FORMATS)
def test_every_shape_of_file_gives_the_same_figures_in_each_format(figures, provider):
    first, *others = (
        figures(shape(MESSAGES_KEYS[provider], shop(provider)), "--result-budget", "2000")
        for shape in SHAPES.values()
    )
    assert all(other == first for other in others)
    assert (first["conversations"], first["requests"], first["warnings"]) == (1, 6, [])
    assert [(tool["name"], tool["results"]) for tool in first["tools"]] == [
        ("read_notes", 1),
        ("list_orders", 4),
    ]
    assert 0 < first["stable"]["bill_saved_ratio"] < first["stable-store"]["bill_saved_ratio"]
    for key in ("nothing", "stable", "stable-store"):
        assert (first[key]["history_edits"], first[key]["facts_visible"], first[key]["facts"]) == (0, 1, 1)
    assert (first["keep-last"]["history_edits"], first["keep-last"]["facts_visible"]) == (2, 0)
    assert first["manager"]["history_edits"] > 0


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "  \n\n"),
        lambda text: text.rstrip(),
    ],
    ids=["BOM", "UTF-16", "CRLF", "CR", "blank lines", "no last newline"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(figures, shape, save):
    text = SHAPES[shape]("messages", SHORT)
    assert figures(save(text)) == figures(text)


def test_files_joined_end_to_end_are_read(figures):
    parts = [json.dumps(shop(task=task), indent=2) + "\n" for task in ("One", "Two")]
    found = figures(b"".join(part.encode("utf-8-sig") for part in parts))
    assert (found["conversations"], found["warnings"]) == (2, [])


def test_a_unicode_line_separator_does_not_end_a_line(figures):
    line = {"messages": [said("openai", "user", "a\u2028b\x85c")]}
    assert figures(json_lines(line, line))["conversations"] == 2


def test_bad_lines_get_one_warning_and_the_rest_are_replayed(replay, figures):
    good = json_lines({"messages": SHORT})
    bad = ['{"messages": [{"role": "us', "7", '{"messages": "hi"}', '{"messages": [1]}', '{"a":' * 100_000]
    text = good + "\n".join(bad) + "\n" + json_lines([said("openai", "assistant", "Hi")]) + good
    done = replay(text)
    assert done.exit_code == 0
    assert "; 6 records skipped" in " ".join(done.stdout.split())
    skipped = figures(text)["skipped_records"]
    assert done.stderr == f"warning: {skipped[0]} 5 more were skipped; --json lists them.\n"
    assert "\n".join(sorted(skipped)) == snapshot("""\
run.json, line 2: skipped, since it is not JSON (Unterminated string starting at column 24).
run.json, line 3: skipped, since it is no list and has none of the keys messages, input, contents.
run.json, line 4: skipped, since its "messages" is not a list.
run.json, line 5: skipped, since it holds no message in a provider's format.
run.json, line 6: skipped, since its JSON is nested too deeply or holds too long a number.
run.json, line 7: skipped, since it holds replies but no request.\
""")
    assert figures(text)["strategies"] == figures(good * 2)["strategies"]


@pytest.mark.parametrize("start", ['{\n  "messages": [\n', '{"messages": [\n'])
def test_a_broken_indented_file_is_one_fault_and_no_part_of_it_is_replayed(replay, start):
    message = '    {"role": "user", "content": "Hi"}'
    done = replay(f"{start}{message}\n{message}\n]}}\n")
    assert done.exit_code == 1
    assert done.stderr.splitlines() == [
        f"warning: run.json, line {start.count(chr(10)) + 2}: skipped, since it is not JSON "
        "(Expecting ',' delimiter at column 5).",
        "Error: There is no conversation to replay.",
    ]


@pytest.mark.parametrize("data", [b"", b"[]", b"null", b"\x89PNG\r\n\x1a\n\0\0", b"\x1f\x8b\x08\0\xff"])
def test_a_file_without_a_conversation_is_an_error(replay, data):
    done = replay(data)
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr.startswith("warning: run.json")


def test_a_flood_of_warnings_is_cut_short_at_the_terminal_only(replay, figures):
    text = json_lines(*([said("openai", "user", str(n)), {"kind": "odd"}] for n in range(150)))
    assert replay(text).stderr.splitlines()[100:] == ["warning: and 50 more. --json lists them all."]
    assert len(figures(text)["warnings"]) == 150


def test_a_file_past_the_limit_is_refused_by_name(replay):
    with open("huge.jsonl", "wb") as file:
        file.truncate(65 * 2**20)
    done = replay(SHORT, "huge.jsonl")
    assert done.exit_code == 1
    assert "huge.jsonl: The input is larger than 64 MB" in done.stderr


def test_standard_input_and_several_files_add_up(figures):
    Path("other.json").write_text(json.dumps(shop("gemini")))
    piped = CliRunner().invoke(main, ["replay", "--json"], input=json.dumps(shop("gemini")))
    together = figures(SHORT, "other.json")
    assert together["conversations"] == 2
    assert together["nothing"]["tokens"] == (
        figures(SHORT)["nothing"]["tokens"] + json.loads(piped.stdout)["strategies"][0]["tokens"]
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_log_of_interleaved_requests_counts_each_conversation_once(figures, order):
    whole = [shop(task=task)[:7] for task in ("One", "Two")][::order]
    log = [{"messages": messages[:length]} for length in (1, 3, 5, 7)[::order] for messages in whole]
    found = figures(json_lines(*log))
    assert found["strategies"] == figures(json_lines(*whole))["strategies"]
    assert "Counted once, as part of a longer conversation: 6 records." in found["notes"]


def test_requests_in_separate_files_join_though_the_cache_breakpoint_moves(figures):
    marked = [{"type": "text", "text": "Where is my order?", "cache_control": {"type": "ephemeral"}}]
    Path("first.json").write_text(json.dumps([{"role": "user", "content": marked}]))
    assert figures(shop("anthropic"), "first.json")["conversations"] == 1


def test_conversations_that_only_start_alike_stay_apart(figures):
    other = [SHORT[0], said("openai", "assistant", "Which one?")]
    briefed = {"system": "Be brief.", "messages": SHORT[:1]}
    assert figures(json_lines(SHORT, other, briefed))["conversations"] == 3


@pytest.mark.parametrize(
    "body",
    [
        {"system": "Be brief.", "messages": [said("anthropic", "user", "Hi")]},
        {"instructions": "Be brief.", "input": "Hi"},
        {"config": {"system_instruction": "Be brief."}, "contents": "Hi"},
    ],
)
def test_the_system_prompt_and_tool_definitions_of_a_body_count(figures, body):
    found = figures(body | {"tools": [{"name": "f"}]})
    assert found["nothing"]["tokens"] == 4 + sum(map(count_tokens, ("Be brief.", '[{"name":"f"}]', "Hi")))


def test_the_notes_say_what_could_not_be_counted(figures):
    picture = {"role": "user", "content": [{"type": "input_image", "image_url": "data:,"}]}
    assert figures({"previous_response_id": "resp_1", "input": [picture]})["notes"][2:-1] == snapshot(
        [
            "These conversations hold no tool results, which are what tersely compresses.",
            "Not counted: the history that the provider holds for 1 record.",
            "Not counted: 1 attachment, such as images.",
        ]
    )


def test_a_message_in_no_known_format_is_named_and_still_counted(figures):
    found = figures([*SHORT, {"kind": "odd"}])
    assert found["warnings"][0].startswith("run.json: The message at index 3 is in none of the formats")
    assert found["nothing"]["tokens"] - figures(SHORT)["nothing"]["tokens"] == 4 + count_tokens(
        '{"kind":"odd"}'
    )


def test_a_log_counts_each_request_once_though_the_client_changes_its_tools(figures):
    log = [{"messages": shop()[:n], "tools": [{"name": "f"}] * (1 + (n > 3))} for n in (1, 3, 5, 7)]
    found, plain = figures(json_lines(*log)), figures({"messages": shop()[:7], "tools": [{"name": "f"}]})
    assert found["requests"] == 4
    assert found["nothing"]["tokens"] == pytest.approx(plain["nothing"]["tokens"], rel=0.01)
    assert found["nothing"]["bill"] > 1.2 * plain["nothing"]["bill"]  # the change lost the cache once
    assert found["tools"] == plain["tools"]


def test_a_log_counts_each_request_once_though_the_client_edits_its_history(figures):
    edited = shop()
    edited[2] = edited[2] | {"content": "[cleared]"}
    log = [shop()[:1], shop()[:3], shop()[:5], edited[:7], edited[:9]]
    assert figures(json_lines(*log))["requests"] == 5


def test_a_log_that_begins_in_mid_conversation_counts_only_its_own_requests(figures):
    assert figures(json_lines(shop()[:5], shop()[:7], shop()[:9]))["requests"] == 3


def test_two_logged_runs_of_one_task_each_pay_for_their_first_request(figures):
    runs = [history(("get", {}, result)) for result in ("a", "b")]
    assert figures(json_lines(*(run[:n] for run in runs for n in (1, 3))))["requests"] == 4


def test_a_folder_is_searched_and_other_files_in_it_are_passed_over(figures):
    Path("logs/.old").mkdir(parents=True)
    Path("logs/.old/a.jsonl").write_text(json_lines(shop(task="One")))
    Path("logs/history.jsonl").write_text(json_lines(*[{"type": "user", "message": "hi"}] * 9))
    Path("logs/notes.txt").write_text("hello")
    found = figures(SHORT, "logs")
    assert (found["conversations"], found["warnings"]) == (2, [])
    assert "Passed over: 1 file without a conversation." in found["notes"]
