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


def test_a_record_of_the_first_format_is_encrypted_when_it_is_next_used():
    held = json.loads((Path(__file__).parent / "records.json").read_text(encoding="utf-8"))
    store = MemoryStore()
    store._write(
        {}, {key: {n: data.encode() for n, data in each.items()} for key, each in held["records"].items()}
    )
    assert "ORD-10002" in str(store._records)
    for _ in range(2):
        assert (
            results(StableCompressor(store, result_budget=60).process(held["history"]).messages)
            == held["sent"]
        )
        assert "ORD-10002" not in str(store._records)
