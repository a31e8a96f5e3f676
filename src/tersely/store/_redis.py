"""A store on a Redis or Valkey server, shared by many machines."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import quote, urlsplit

from tersely._errors import ConfigError, StoreError
from tersely._extras import needs_extra
from tersely.store._base import DEFAULT_NAMESPACE, RECORD_SECONDS, Records, Store

_LAYOUT_VERSION = 1
_TIMEOUT_SECONDS = 3
_PRUNE_BATCH = 500
_SENT = "sent:"
# A script, so that an entry which is saved again during pruning is not deleted.
_DELETE_IF_OLD = """
local deleted = 0
for _, key in ipairs(KEYS) do
    local saved = tonumber(redis.call('HGET', key, 'saved'))
    if saved and saved <= tonumber(ARGV[1]) then
        deleted = deleted + redis.call('HEXISTS', key, 'data')
        redis.call('UNLINK', key)
    end
end
return deleted
"""


class RedisStore(Store):
    """Keeps originals at a redis://, rediss:// or unix:// URL, which may name any node of a cluster.

    It connects on first use.
    """

    def __init__(self, url: str, *, namespace: str = DEFAULT_NAMESPACE) -> None:
        super().__init__(namespace=namespace)
        self._url = url
        self._location = _without_secrets(url)
        self._server = _client_for(url)
        self._connected: Any = None
        # Quoted, so that a namespace can hold neither the separator nor a wildcard.
        self._prefix = f"tersely:{_LAYOUT_VERSION}:{quote(namespace, safe='')}:"

    def __repr__(self) -> str:
        return f"RedisStore({self._location!r}, namespace={self.namespace!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(RedisStore, namespace=self.namespace), (self._url,)

    def _add(self, key: str, data: bytes) -> bytes:
        name = self._prefix + key
        with self._naming_failures(), self._batch() as batch:
            _add_to(batch, name, data)
            held: bytes = batch.execute()[-1]
        return held

    def _read(self, key: str) -> bytes | None:
        with self._naming_failures():
            held: bytes | None = self._client.hget(self._prefix + key, "data")
        return held

    def _read_records(self, keys: Sequence[str], entries: Sequence[str] = ()) -> tuple[Records, set[str]]:
        with self._naming_failures(), self._client.pipeline(transaction=False) as batch:
            for key in keys:
                batch.hgetall(self._prefix + _SENT + key)
            for key in entries:
                batch.hexists(self._prefix + key, "data")
            replies = batch.execute()
        records = {
            key: {name.decode(): data for name, data in fields.items() if name != b"saved"}
            for key, fields in zip(keys, replies, strict=False)
            if fields
        }
        return records, {key for key, is_there in zip(entries, replies[len(keys) :], strict=True) if is_there}

    def _write(
        self, originals: Mapping[str, bytes], records: Records, renewed: Sequence[str] = ()
    ) -> set[str]:
        now = time.time()
        with self._naming_failures(), self._batch() as batch:
            for ref, data in originals.items():
                _add_to(batch, self._prefix + ref, data)
            for key in renewed:
                batch.hset(self._prefix + key, "saved", now)
            for key, variants in records.items():
                name = self._prefix + _SENT + key
                batch.hset(name, mapping={**variants, "saved": now})
                batch.expire(name, RECORD_SECONDS)
                if deleted := [variant for variant, data in variants.items() if not data]:
                    batch.hdel(name, *deleted)
            held = batch.execute()[2::3]
        return {ref for (ref, data), there in zip(originals.items(), held, strict=False) if there != data}

    def _delete_until(self, timestamp: float) -> int:
        deleted = 0
        with self._naming_failures():
            names = self._client.scan_iter(match=self._prefix + "*", count=_PRUNE_BATCH)
            while batch := list(islice(names, _PRUNE_BATCH)):
                # In a cluster, the keys of one script must be on one node.
                for keys in ([name] for name in batch) if self._is_cluster else [batch]:
                    deleted += self._client.eval(_DELETE_IF_OLD, len(keys), *keys, timestamp)
        return deleted

    @property
    def _client(self) -> Any:
        if self._connected is None:
            self._connected = _cluster_for(self._url) if _is_in_cluster(self._server) else self._server
        return self._connected

    @property
    def _is_cluster(self) -> bool:
        return self._client is not self._server

    def _batch(self) -> Any:
        """A cluster has no transactions across nodes. The order of the commands for one key is enough."""
        return self._client.pipeline(transaction=not self._is_cluster)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        from redis.exceptions import RedisClusterException, RedisError

        try:
            yield
        except (RedisError, RedisClusterException, OSError, UnicodeError) as error:
            # For a failed transaction, redis-py quotes the command, and with it the user's text.
            cause = str(error).rpartition(" of pipeline caused error: ")[2]
            # So does a server that does not know a command, and the first command holds the password.
            cause = cause.partition(", with args beginning with")[0].rstrip(".")
            raise StoreError(f"Cannot use the store at {self._location}: {cause}.") from None


def _add_to(batch: Any, name: str, data: bytes) -> None:
    batch.hset(name, "saved", time.time())  # first, so that pruning cannot come between
    batch.hsetnx(name, "data", data)
    batch.hget(name, "data")


def _is_in_cluster(server: Any) -> bool:
    from redis import ResponseError

    try:
        return bool(server.execute_command("CLUSTER KEYSLOT", "tersely") is not None)
    except ResponseError:  # a single server does not take the command
        return False


def _cluster_for(url: str) -> Any:
    from redis.backoff import NoBackoff
    from redis.cluster import RedisCluster
    from redis.retry import Retry

    return RedisCluster.from_url(
        re.sub(r"decode_responses=[^&]*", "", url),
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
        require_full_coverage=False,
    )


def _without_secrets(url: object) -> str:
    """Check the URL's shape and return the part that may be shown. No message here quotes the URL."""
    if not isinstance(url, str) or not url.lower().startswith(("redis://", "rediss://", "unix://")):
        raise ConfigError("A store's URL must start with redis://, rediss:// or unix://.")
    try:
        parts = urlsplit(url)
        if parts.scheme == "unix":
            is_valid = bool(parts.path) and not parts.netloc.rpartition("@")[2]
        else:
            # A password with a bare / ? or # would be read as the host and port.
            has_stray_at = "@" in parts.query + parts.fragment
            is_valid = parts.port != 0 and not has_stray_at and bool(re.fullmatch("(/[0-9]*)?/?", parts.path))
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ConfigError(
            "The store's URL is malformed. Write it like redis://user:password@host:6379/0 or "
            "unix:///path/to/socket, with any / ? # or @ in the password percent-encoded."
        )
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _client_for(url: str) -> Any:
    with needs_extra("redis"):
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

    try:
        pool = redis.BlockingConnectionPool.from_url(
            url,
            timeout=_TIMEOUT_SECONDS,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
            # Every operation can be repeated, so a connection that went stale costs nothing.
            retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
        )
        pool.connection_kwargs["decode_responses"] = False  # an application's own URL may ask for it
        pool.connection_class(**pool.connection_kwargs)  # rejects unknown options now, without connecting
    except (TypeError, ValueError, redis.RedisError) as error:
        raise ConfigError(f"The store's URL has a wrong option: {error}") from None
    return redis.Redis.from_pool(pool)
