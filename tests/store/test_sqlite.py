import random
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from support.histories import notes

import tersely


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def child(path, code):
    """A process that runs `code` with `store` open."""
    program = f"import sys, tersely\nstore = tersely.SQLiteStore(sys.argv[1])\n{code}"
    command = [sys.executable, "-u", "-c", program, path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_only_the_owner_can_read_it(tmp_path, path):
    nested = tmp_path / "new" / "odd ?name#.db"
    path.touch(mode=0o644)
    for file in (nested, path):
        tersely.SQLiteStore(file).put("text")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert stat.S_IMODE(nested.parent.stat().st_mode) == 0o700


def test_the_default_file_is_made_on_first_use(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    store = tersely.SQLiteStore()
    assert not list(tmp_path.iterdir())
    store.put("text")
    assert list(tmp_path.rglob("store.db")) == [store.path]


@pytest.mark.parametrize("wrong", [7, "", "a\0b", b"store.db", "redis://:hunter2@127.0.0.1"])
def test_a_wrong_path_is_refused_at_once(wrong):
    with pytest.raises(tersely.ConfigError, match="path of a file") as caught:
        tersely.SQLiteStore(wrong)
    assert "hunter2" not in str(caught.value)


def test_a_folder_is_no_store(tmp_path):
    with pytest.raises(tersely.StoreError, match="must name a file"):
        tersely.SQLiteStore(tmp_path).put("text")


def foreign_database(path):
    run_sql(path, "CREATE TABLE entries (id)")


def newer_store(path):
    tersely.SQLiteStore(path).put("text")
    run_sql(path, "PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (foreign_database, "another program's database"),
        (newer_store, "schema version 2.*Upgrade tersely"),
        (lambda path: path.write_text(notes(50)), "not a store"),
    ],
)
def test_a_file_that_is_not_ours_is_left_alone(path, prepare, cause):
    prepare(path)
    before = path.read_bytes(), path.stat().st_mode
    store = tersely.SQLiteStore(path)
    for action in (lambda: store.put("new"), lambda: store.get("r1"), lambda: store.prune(timedelta(0))):
        with pytest.raises(tersely.StoreError, match=cause):
            action()
    assert (path.read_bytes(), path.stat().st_mode) == before


def test_pruning_gives_the_space_back(path):
    store = tersely.SQLiteStore(path)
    store.put("x" * 2_000_000)
    store.prune(timedelta(0))
    assert path.stat().st_size < 50_000


def test_a_lock_that_is_never_released_is_named(path, monkeypatch):
    monkeypatch.setattr("tersely.store._sqlite._LOCK_WAIT_SECONDS", 0.05)
    store = tersely.SQLiteStore(path)
    store.put("first")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(tersely.StoreError, match="Another process has held it"):
            store.put("second")


def test_eight_processes_create_and_share_one_file(path):
    code = """
from datetime import timedelta
print("ready"), input()
for n in range(25):
    for text in (f"{n} shared" * 500, f"{n} of WRITER"):
        print(ref := store.put(text))
        assert store.get(ref) == text
    store.prune(timedelta(hours=1))
"""
    writers = [child(path, code.replace("WRITER", str(number))) for number in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    outputs = [writer.communicate(timeout=120)[0] for writer in writers]
    assert [writer.returncode for writer in writers] == [0] * 8
    store = tersely.SQLiteStore(path)
    assert len({store.get(ref) for output in outputs for ref in output.split()}) == 25 + 8 * 25
    assert run_sql(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("limit", [1_500_000, 2_100_000, 3_900_000])
def test_a_writer_killed_mid_write_loses_no_ref_that_it_returned(path, limit):
    # The kernel kills the writer as the file passes this size, which is in the middle of a text.
    code = f"""
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
for n in range(9):
    print(store.put(f"{{n}} " * 500_000))
"""
    with child(path, code) as writer:
        refs = writer.stdout.read().split()
    assert writer.returncode == -signal.SIGXFSZ
    assert path.with_name("store.db-journal").exists()
    store = tersely.SQLiteStore(path)
    assert [store.get(ref) for ref in refs] == [f"{n} " * 500_000 for n in range(limit // 1_000_000)]
    assert run_sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert store.prune(timedelta(0)) == len(refs)


@pytest.mark.parametrize("limit", [0, 5000, 200_000])
def test_on_a_full_disk_nothing_is_cut_and_earlier_markers_resolve(path, limit):
    code = f"""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
for n in range(50):
    text = "\\n".join(f"Team {{n}} shipped build {{i * 7919}} to rack {{i}}." for i in range(1000))
    result = tersely.compress(text, budget=200, store=store)
    if not result.ref:
        assert result.text == text
        break
    print(result.ref)
print(result.warnings[0])
"""
    with child(path, code) as writer:
        *refs, warning = writer.stdout.read().splitlines()
    assert writer.returncode == 0
    assert warning.startswith("store-failed: Nothing was cut.")
    assert "full" in warning
    assert bool(refs) == (limit == 200_000)
    store = tersely.SQLiteStore(path)
    for n, ref in enumerate(refs):
        assert store.get(ref).startswith(f"Team {n} shipped")
    assert store.get(store.put("there is room again")) == "there is room again"


def damage(data, chance):
    start = chance.randrange(chance.choice([100, 4096, len(data)]))
    if chance.random() < 0.1:
        return data[:start]
    length = chance.choice([1, 1, 8, 600])
    return data[:start] + chance.randbytes(length) + data[start + length :]


def test_a_corrupt_file_gives_the_right_text_or_a_named_error(path):
    store = tersely.SQLiteStore(path)
    texts = {store.put(text): text for text in (notes(count) for count in (1, 20, 90, 200))}
    intact, chance, errors = path.read_bytes(), random.Random(1), []
    for _ in range(300):
        path.write_bytes(damage(intact, chance))
        for ref, text in [*texts.items(), (None, "a new text")]:
            try:
                ref = ref or store.put(text)
            except tersely.StoreError as error:
                errors.append(str(error))
                continue
            try:
                assert store.get(ref) == text
            except tersely.StoreError as error:
                assert ref in texts, "a ref that was just returned must resolve"
                errors.append(str(error))
    causes = ("damaged", "Nothing is stored", "another program's", "schema version", "readonly")
    assert len(errors) > 100
    assert [error for error in errors if not any(cause in error for cause in causes)] == []
