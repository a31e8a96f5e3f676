"""The stages where people already are: SDK clients, agent frameworks, coding agents, a proxy and MCP."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tersely.integrations._clients import wrap
    from tersely.integrations._shrinker import Shrinker

__all__ = ["Shrinker", "settings", "stats", "wrap"]

# Each loads on first use: `tersely run` needs the settings and the stats, and has no time for the stages.
_HOMES = {"Shrinker": "_shrinker", "wrap": "_clients"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
