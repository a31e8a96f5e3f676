"""What a release promised keeps working. Each folder here was written by that commit, and is never edited.

In `names.json`, `name=` is a keyword-only parameter, and `?` marks one that has a default.
"""

import inspect
import json
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
import redis
from click.testing import CliRunner
from support import surface
from support.histories import exchange, notes, ref_in, results
from support.redis_server import RedisServer
from support.stand_ins import Summariser

import tersely
from tersely.cli import main
from tersely.integrations import stats

HERE = Path(__file__).parent
RELEASES = ("e2d50f9", "922b3e9")
WITH_RECORDS = RELEASES[1:]  # the first release kept neither records nor stats


def written(release, name):
    return json.loads((HERE / release / name).read_text(encoding="utf-8"))


def entries(name):
    """The key and value of each entry that this file has in any release."""
    found = []
    for release in RELEASES:
        held = written(release, name)
        pairs = held.items() if isinstance(held, dict) else enumerate(held)
        found += [pytest.param(key, value, id=f"{release}-{key}") for key, value in pairs]
    return found


def assert_takes(function, released):
    """Every call that was right is still right, and gives each value to the same parameter."""
    signature, words = inspect.signature(function), released.split()
    itself = ["self"] * ("self" in signature.parameters)
    named = [word.rstrip("=?") for word in words if "*" not in word]
    positional = [word.rstrip("?") for word in words if not {"*", "="} & set(word)]
    signature.bind(*itself, **dict.fromkeys(named))
    signature.bind(*itself, **{word.rstrip("="): 1 for word in words if not {"*", "?"} & set(word)})
    bound = signature.bind_partial(*itself, *positional)
    assert list(bound.arguments) == itself + positional
    open_ended = {word.count("*") for word in words} - {0}
    stars = {"VAR_POSITIONAL": 1, "VAR_KEYWORD": 2}
    assert open_ended <= {stars.get(parameter["kind"]) for parameter in surface.parameters(function)}


@pytest.mark.parametrize(("name", "released"), entries("names.json"))
def test_a_name_keeps_its_arguments_and_members(name, released):
    found = surface.resolve(name)
    if "takes" in released:
        assert_takes(found, released["takes"])
    if "members" in released:
        assert set(released["members"].split()) <= surface.members(found)
    if "bases" in released:
        assert set(released["bases"]) <= {base.__name__ for base in found.__mro__}


@pytest.mark.parametrize("now", [lambda text: 0, lambda given, *, kind=0: 0, lambda text, *, kind: 0])
def test_a_lost_renamed_or_newly_required_argument_is_noticed(now):
    with pytest.raises(TypeError):
        assert_takes(now, "text kind=?")


@pytest.mark.parametrize(("name", "released"), entries("commands.json"))
def test_a_command_keeps_its_flags(name, released):
    now = surface.flags(name)
    assert set(released["takes"]) <= set(now["takes"])
    assert set(now["needs"]) <= set(released["needs"])


@pytest.mark.parametrize(("provider", "definition"), entries("expand_tool.json"))
def test_the_expand_tool_is_defined_in_the_same_bytes(provider, definition):
    tool = tersely.ExpandTool(tersely.MemoryStore())
    assert json.dumps(tool.definition(provider)) == json.dumps(definition)


@pytest.mark.parametrize(("number", "case"), entries("table_forms.json"))
def test_a_table_form_reads_back(number, case):
    def values(text):
        exact = {
            "parse_float": lambda digits: (Decimal(digits), digits),
            "parse_int": lambda digits: [digits],
        }
        return [json.loads(line, **exact) for line in text.split("\n")]

    assert values(tersely.to_json(case["form"])) == values(case["json"])


@pytest.fixture(params=["sqlite", "redis"])
def open_store(request, release, tmp_path):
    if request.param == "sqlite":
        path = shutil.copy(HERE / release / "store.db", tmp_path)
        yield lambda namespace: tersely.SQLiteStore(path, namespace=namespace)
        return
    with RedisServer() as server, redis.from_url(server.url) as client:
        for key, fields in written(release, "redis.json").items():
            client.hset(key, mapping={name: value.encode("latin-1") for name, value in fields.items()})
        yield lambda namespace: tersely.RedisStore(server.url, namespace=namespace)


@pytest.mark.parametrize("release", RELEASES)
def test_a_store_opens_whole_and_stays_whole_in_use(release, open_store):
    stored = written(release, "stored.json")
    for _ in range(2):
        for namespace, originals in stored["originals"].items():
            assert {ref: open_store(namespace).get(ref) for ref in originals} == originals
        manager = tersely.CompressionManager(model=Summariser("Other words."), store=open_store("default"))
        assert manager.process(stored["history"]).messages == stored["summarised"]
        stage = tersely.StableCompressor(open_store("default"), result_budget=50)
        assert "expand ref" in stage.process(stored["history"]).messages[-1]["content"]


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("new_store", [lambda: None, tersely.MemoryStore], ids=["lossless", "cutting"])
def test_a_history_that_the_release_returned_is_not_compressed_again(release, new_store):
    history = written(release, "returned_history.json")
    assert tersely.StableCompressor(new_store(), result_budget=300).process(history).messages == history


@pytest.mark.parametrize("release", WITH_RECORDS)
@pytest.mark.parametrize("keeps", ["the originals", "what was sent"])
@pytest.mark.parametrize("budget", [300, 50], ids=["same options", "other options"])
def test_a_recorded_conversation_goes_on_with_the_same_bytes(release, open_store, keeps, budget):
    history, sent = written(release, "conversation.json"), written(release, "conversation_sent.json")
    cut = next(number for number, text in enumerate(sent) if "expand ref" in text)
    originals = results(history)
    if keeps == "what was sent":
        for message, text in zip(history[2::2], sent, strict=True):
            message["content"][0]["content"] = text
    history += exchange("anthropic", 90, ("notes", {"team": "red", "page": 1}, notes(7, "red")))

    for _ in range(2):  # the second time, from the records as this release leaves them
        result = tersely.StableCompressor(open_store("default"), result_budget=budget).process(history)
        *earlier, new = results(result.messages)
        assert earlier == sent and not result.warnings
        assert "as last shown by notes(red)" in new
    assert open_store("default").get(ref_in(sent[cut])) == originals[cut]


@pytest.mark.parametrize("release", WITH_RECORDS)
def test_a_stats_file_is_read_and_added_to(release, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / "tersely").mkdir()
    shutil.copy(HERE / release / "stats.db", tmp_path / "tersely")
    released = written(release, "stats.json")

    stats.record_result("mcp", "list_users", 500, 100)

    rows = json.loads(CliRunner().invoke(main, ["stats", "--json"]).stdout)["tools"]
    by_tool = {row["tool"]: {name: row[name] for name in released[0]} for row in rows}
    assert by_tool.pop("list_users")["tokens_after"] == 100
    assert by_tool == {row["tool"]: row for row in released}
