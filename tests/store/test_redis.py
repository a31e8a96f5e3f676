import os
import signal
import sys
import traceback
from datetime import timedelta

import pytest
import redis
from click.testing import CliRunner
from support.certificates import self_signed
from support.histories import notes
from support.redis_server import RedisServer, free_port

import tersely
from tersely.cli import main

SECRET = "hunter2"


@pytest.fixture
def server():
    with RedisServer() as server:
        yield server


def failure(kind, action):
    """All that a traceback would show."""
    with pytest.raises(kind) as caught:
        action()
    return "".join(traceback.format_exception(caught.value, limit=0))


def test_the_key_layout_is_the_documented_one(server):
    ref = tersely.RedisStore(server.url, namespace="team a:*").put("café")
    with redis.Redis.from_url(server.url) as client:
        [key] = client.keys()
        assert key.decode() == f"tersely:1:team%20a%3A%2A:{ref}"
        assert sorted(client.hkeys(key)) == [b"data", b"saved"]
        assert client.hget(key, "data") == "café".encode()
        assert client.ttl(key) == -1


def test_pruning_covers_many_entries_and_spares_other_keys(server):
    store = tersely.RedisStore(server.url)
    for n in range(1200):
        store.put(str(n))
    with redis.Redis.from_url(server.url) as client:
        client.set("session:1", "theirs")
        assert store.prune(timedelta(0)) == 1200
        assert client.keys() == [b"session:1"]


def test_other_ways_to_write_the_url(server):
    ref = tersely.RedisStore(server.url).put("text")
    for url in (f"unix://{server.socket_path}", server.url + "?decode_responses=True", server.url[:-2]):
        assert tersely.RedisStore(url).get(ref) == "text"
    with pytest.raises(tersely.UnknownRefError):
        tersely.RedisStore(server.url[:-1] + "1").get(ref)


def test_tls(tmp_path):
    (certificate, key), port = self_signed(tmp_path), free_port()
    server = RedisServer(
        *("--tls-port", str(port), "--tls-auth-clients", "no"),
        *("--tls-cert-file", str(certificate), "--tls-key-file", str(key)),
    )
    with server:
        store = tersely.RedisStore(f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")
        assert store.get(store.put("text")) == "text"
        with pytest.raises(tersely.StoreError, match="certificate verify failed"):
            tersely.RedisStore(f"rediss://127.0.0.1:{port}").put("text")


def test_nothing_is_cut_while_the_server_is_down(server):
    store, text = tersely.RedisStore(server.url), notes(300)
    store.put("opens a connection")
    server.kill()
    result = tersely.compress(text, budget=200, store=store)
    assert (result.text, result.ref) == (text, None)
    assert f"127.0.0.1:{server.port}" in result.warnings[0].message
    assert "refused" in result.warnings[0].message
    server.start()
    assert store.get(tersely.compress(text, budget=200, store=store).ref) == text


def test_a_restart_between_two_calls_goes_unnoticed():
    with RedisServer("--appendonly", "yes", "--appendfsync", "always") as server:
        store = tersely.RedisStore(server.url)
        ref = store.put("text")
        server.kill()
        server.start()
        assert store.get(ref) == "text"


def test_a_frozen_server_times_out(server):
    store = tersely.RedisStore(server.url)
    first = store.put("first")
    os.kill(server.process.pid, signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    with pytest.raises(tersely.StoreError, match="Timeout"):
        store.get(first)
    os.kill(server.process.pid, signal.SIGCONT)
    assert store.get(store.put("second")) == "second"  # not the late answer to the first call


def test_a_full_server_is_named_without_quoting_the_text():
    with RedisServer("--maxmemory", "1") as server:
        shown = failure(tersely.StoreError, lambda: tersely.RedisStore(server.url).put(SECRET))
    assert "maxmemory" in shown
    assert SECRET not in shown


def test_passwords_are_used_and_never_shown():
    with RedisServer("--requirepass", "p@ss/word") as server:
        place = f"127.0.0.1:{server.port}"
        store = tersely.RedisStore(f"redis://:p%40ss%2Fword@{place}")
        assert store.get(store.put("text")) == "text"
        assert repr(store) == f"RedisStore('redis://{place}', namespace='default')"
        for url in (f"redis://default:{SECRET}@{place}", f"redis://{place}?password={SECRET}"):
            shown = failure(tersely.StoreError, lambda url=url: tersely.RedisStore(url).put("text"))
            assert "invalid username-password pair" in shown
            assert SECRET not in shown


@pytest.mark.parametrize(
    "url",
    [
        f"postgres://user:{SECRET}@127.0.0.1/db",
        f"redis://:{SECRET}/x@127.0.0.1",
        f"redis://{SECRET}:12/x@127.0.0.1",
        f"redis://{SECRET}:12?x@127.0.0.1",
        f"redis://{SECRET}#x@127.0.0.1",
        f"redis://:{SECRET}@127.0.0.1:port",
        f"redis://:{SECRET}@127.0.0.1/cache",
        f"redis://:{SECRET}@[::1",
        f"redis://:{SECRET}@127.0.0.1?socket_timeout=soon",
        f"redis://127.0.0.1?pasword={SECRET}",
        f"unix://:{SECRET}/x@/redis.sock",
        "unix://",
        None,
    ],
)
def test_a_wrong_url_is_refused_at_once_and_not_quoted(url):
    shown = failure(tersely.ConfigError, lambda: tersely.RedisStore(url))
    assert "URL" in shown
    assert SECRET not in shown


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(tersely.ConfigError, match=r"\[redis\]"):
        tersely.RedisStore(f"redis://127.0.0.1:{free_port()}")


def test_the_commands_take_a_url(server):
    runner = CliRunner(env={"TERSELY_STORE": server.url})
    ref = tersely.MemoryStore().put(notes(300))
    assert ref in runner.invoke(main, ["compress", "--budget", "200"], input=notes(300)).stdout
    assert "on day 149 " in runner.invoke(main, ["expand", ref, "--lines", "150-150"]).stdout
    assert runner.invoke(main, ["prune", "--older-than", "0"]).stdout == "Deleted 1 entry.\n"


@pytest.mark.parametrize("scheme", ["redis", "rediss", "valkey"])
def test_the_commands_never_show_a_password(scheme, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["prune", "--store", f"{scheme}://:{SECRET}@127.0.0.1:{free_port()}"])
    assert result.exit_code == 1
    assert "store" in result.output
    assert SECRET not in result.output
    assert not list(tmp_path.iterdir())
