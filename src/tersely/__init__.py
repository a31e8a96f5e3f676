"""Make what an LLM has to read smaller without taking away what it needs."""

from importlib import import_module

from tersely._errors import (
    ConfigError,
    InputError,
    ModelError,
    PromptError,
    StoreError,
    TerselyError,
    UnknownRefError,
)

TYPE_CHECKING = False  # importing typing would take half as long as starting Python
if TYPE_CHECKING:
    from tersely._report import Report
    from tersely._tokens import count_tokens
    from tersely.agent import Agent, LoopHooks
    from tersely.content import compact_code, compress, compress_documents, expand, to_json
    from tersely.conversation import (
        CompressionManager,
        ContextCompactor,
        ExpandTool,
        Pipeline,
        StableCompressor,
    )
    from tersely.integrations import wrap
    from tersely.prompts import PromptKit
    from tersely.store import MemoryStore, RedisStore, SQLiteStore

# Each layer loads on first use, which keeps `import tersely` quick.
_HOMES = {
    "_report": ["Report"],
    "_tokens": ["count_tokens"],
    "agent": ["Agent", "LoopHooks"],
    "content": ["compact_code", "compress", "compress_documents", "expand", "to_json"],
    "conversation": ["CompressionManager", "ContextCompactor", "ExpandTool", "Pipeline", "StableCompressor"],
    "integrations": ["wrap"],
    "prompts": ["PromptKit"],
    "store": ["MemoryStore", "RedisStore", "SQLiteStore"],
}

__all__ = [
    "Agent",
    "CompressionManager",
    "ConfigError",
    "ContextCompactor",
    "ExpandTool",
    "InputError",
    "LoopHooks",
    "MemoryStore",
    "ModelError",
    "Pipeline",
    "PromptError",
    "PromptKit",
    "RedisStore",
    "Report",
    "SQLiteStore",
    "StableCompressor",
    "StoreError",
    "TerselyError",
    "UnknownRefError",
    "compact_code",
    "compress",
    "compress_documents",
    "count_tokens",
    "expand",
    "to_json",
    "wrap",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("models", "rankers"):
            return import_module(f"tersely.{name}")
        home = next((home for home, names in _HOMES.items() if name in names), None)
        if home is None:
            raise AttributeError(f"module 'tersely' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"tersely.{home}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
