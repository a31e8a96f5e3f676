"""Records in their first format are found and followed. `records.json` is never edited."""

import json
from pathlib import Path

from support.histories import results

from tersely import MemoryStore, StableCompressor


def test_a_result_on_record_is_sent_as_it_was():
    held = json.loads((Path(__file__).parent / "records.json").read_text(encoding="utf-8"))
    store = MemoryStore()
    records = {
        key: {name: data.encode() for name, data in each.items()} for key, each in held["records"].items()
    }
    store._write({}, records)
    stage = StableCompressor(store, exclude_tools=["orders", "notes", "short", "again"])
    assert results(stage.process(held["history"]).messages) == held["sent"] != results(held["history"])
