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
from support import surface
from support.redis_server import RedisServer
from support.stand_ins import Summariser

import tersely

RELEASE = Path(__file__).parent / "e2d50f9"


def written(name):
    return json.loads((RELEASE / name).read_text(encoding="utf-8"))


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


@pytest.mark.parametrize(("name", "released"), written("names.json").items(), ids=written("names.json"))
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


@pytest.mark.parametrize(("name", "released"), written("commands.json").items(), ids=written("commands.json"))
def test_a_command_keeps_its_flags(name, released):
    now = surface.flags(name)
    assert set(released["takes"]) <= set(now["takes"])
    assert set(now["needs"]) <= set(released["needs"])


def test_the_expand_tool_is_defined_in_the_same_bytes():
    tool = tersely.ExpandTool(tersely.MemoryStore())
    for provider, definition in written("expand_tool.json").items():
        assert json.dumps(tool.definition(provider)) == json.dumps(definition)


@pytest.mark.parametrize("case", written("table_forms.json"), ids=range(len(written("table_forms.json"))))
def test_a_table_form_reads_back(case):
    def values(text):
        exact = {
            "parse_float": lambda digits: (Decimal(digits), digits),
            "parse_int": lambda digits: [digits],
        }
        return [json.loads(line, **exact) for line in text.split("\n")]

    assert values(tersely.to_json(case["form"])) == values(case["json"])


@pytest.fixture(params=["sqlite", "redis"])
def open_store(request, tmp_path):
    if request.param == "sqlite":
        path = shutil.copy(RELEASE / "store.db", tmp_path)
        yield lambda namespace: tersely.SQLiteStore(path, namespace=namespace)
        return
    with RedisServer() as server, redis.from_url(server.url) as client:
        for key, fields in written("redis.json").items():
            client.hset(key, mapping={name: value.encode("latin-1") for name, value in fields.items()})
        yield lambda namespace: tersely.RedisStore(server.url, namespace=namespace)


def test_a_store_opens_whole_and_stays_whole_in_use(open_store):
    stored = written("stored.json")
    for _ in range(2):
        for namespace, originals in stored["originals"].items():
            assert {ref: open_store(namespace).get(ref) for ref in originals} == originals
        manager = tersely.CompressionManager(model=Summariser("Other words."), store=open_store("default"))
        assert manager.process(stored["history"]).messages == stored["summarised"]
        stage = tersely.StableCompressor(open_store("default"), result_budget=50)
        assert "expand ref" in stage.process(stored["history"]).messages[-1]["content"]


@pytest.mark.parametrize("store", [None, tersely.MemoryStore()], ids=["lossless", "cutting"])
def test_a_history_that_the_release_returned_is_not_compressed_again(store):
    history = written("returned_history.json")
    assert tersely.StableCompressor(store, result_budget=300).process(history).messages == history
