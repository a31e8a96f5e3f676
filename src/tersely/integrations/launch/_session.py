"""One launch: the store, a proxy for each provider, and the agent's command line."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

from tersely._errors import ConfigError, StoreError
from tersely.integrations.launch._agent import Changes, Launch, Unsupported
from tersely.integrations.launch._network import past_corporate_proxy
from tersely.integrations.launch._setup import Setup
from tersely.integrations.settings import ranker_named

if TYPE_CHECKING:
    from tersely.conversation import StableCompressor
    from tersely.integrations.proxy import Running

# Each has a module `_<name>` with a function `changes`.
_PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "gemini": "@google/gemini-cli",
    "opencode": "opencode-ai",
}


def find_agent(name: str) -> str:
    """The path of the agent's program."""
    if (agent := Path(name).stem) not in _PACKAGES:
        raise ConfigError(
            f"Cannot launch {name!r}. Name one of {', '.join(_PACKAGES)}. "
            "For another client, use tersely proxy."
        )
    if not (program := shutil.which(name)):
        raise ConfigError(f"Cannot find {name}. Install it with: npm install -g {_PACKAGES[agent]}")
    return program


class Session:
    """Run `command` with `environment` added. Afterwards, `notes` and `summary()` are for the user."""

    def __init__(self, upstream: str | None, cleanup: ExitStack) -> None:
        self.command: list[str] = []
        self.environment: dict[str, str] = {}
        self.notes: list[str] = []
        self._upstream = upstream
        self._cleanup = cleanup
        self._stage: StableCompressor | None = None
        # The codes of warnings that a note has covered, or that the agent's user can do nothing about.
        self._explained: tuple[str, ...] = ("cache-broken",)
        self._proxies: dict[str, Running] = {}

    def summary(self) -> str:
        from tersely.integrations.proxy import summary
        from tersely.integrations.stats import Counts

        return summary(sum((proxy.saving for proxy in self._proxies.values()), Counts()))

    def _prepare(self, command: Sequence[str], setup: Setup | None) -> None:
        program = find_agent(command[0])
        try:
            os.getcwd()  # the agents' settings are looked up from there
        except FileNotFoundError:
            raise ConfigError("The working folder no longer exists. Change to another.") from None
        expands = setup.as_public_variable() if setup and self._open_stage(setup) else {}
        excluded = setup.exclude_tools if setup else ()

        def cuts(tool: str) -> bool:
            return bool(expands) and tool not in excluded

        launch = Launch(program, list(command[1:]), self._route, self._upstream, expands, cuts, self._cleanup)
        changes: Changes = import_module(f"{__package__}._{Path(command[0]).stem}").changes(launch)
        self.command = [program, *changes.arguments]
        if setup:
            self.environment = setup.as_variable() | past_corporate_proxy(os.environ)
        self.environment |= changes.environment

    def _open_stage(self, setup: Setup) -> bool:
        """Return whether originals can be kept."""
        from tersely.conversation import StableCompressor

        self._stage = StableCompressor(
            setup.own_store(),
            result_budget=setup.result_budget,
            tool_budgets=setup.tool_budgets,
            exclude_tools=setup.exclude_tools,
            only_new=True,
            ranker=ranker_named(setup.ranker),
        )
        try:
            setup.check_store()
        except StoreError as error:
            self.notes.append(
                f"Nothing will be cut, since originals cannot be kept. {error} "
                "A resumed conversation may not be sent as it was."
            )
            self._explained += ("cannot-cut", "store-failed")
            return False
        self._cleanup.callback(self._prune, setup)  # last, when a resumed conversation has renewed its own
        return True

    def _prune(self, setup: Setup) -> None:
        try:
            setup.prune()
        except StoreError as error:
            self.notes.append(f"Old originals were not deleted. {error}")

    def _route(self, base_url: str) -> str:
        """The path stays in the agent's hands, since some agents tell services apart by it."""
        if not (own := _parsed(base_url)):
            raise Unsupported("The agent's base URL is not a plain http:// or https:// URL.")
        path = own.path.rstrip("/")
        query = f"?{own.query}" if own.query else ""
        target = (self._upstream or f"{own.scheme}://{own.netloc}").rstrip("/").removesuffix(path)
        if self._stage is None:
            return target + path + query
        from tersely.integrations.proxy import running

        if target not in self._proxies:
            self._proxies[target] = self._cleanup.enter_context(
                running(
                    target,
                    self._stage,
                    command="launch",
                    use_env_proxy=True,
                    on_warning=lambda notice: self._note(notice.code, notice.message),
                )
            )
        return self._proxies[target].url + path + query

    def _note(self, code: str, message: str) -> None:
        if code not in self._explained and message not in self.notes:
            self.notes.append(message)


def _parsed(url: object) -> SplitResult | None:
    try:
        parts = urlsplit(str(url))
        is_plain = parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc
        return parts if is_plain and parts.port != 0 else None
    except ValueError:
        return None


@contextmanager
def prepared(command: Sequence[str], upstream: str | None, setup: Setup | None) -> Iterator[Session]:
    """The proxies last as long as the block. Without a `setup` there is none, and only `upstream` applies."""
    if upstream is not None and not _parsed(upstream):
        raise ConfigError(
            "The upstream must be an http:// or https:// URL with no user or password, "
            "such as https://api.openai.com."
        )
    with ExitStack() as cleanup:
        session = Session(upstream, cleanup)
        session._prepare(command, setup)
        yield session
