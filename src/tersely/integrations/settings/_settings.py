"""Finding the settings files, and which of them wins."""

import os

from tersely._errors import ConfigError
from tersely.integrations._folders import config_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tersely.content import Ranker

OFF_VARIABLE = "TERSELY_OFF"
_FILE_NAME = "tersely.toml"


class Settings:
    """A plain class, since `dataclasses` takes as long to import as Python does to start."""

    def __init__(self) -> None:
        self.result_budget: int | None = None
        self.tool_budgets: dict[str, int] = {}
        self.exclude_tools: tuple[str, ...] = ()
        self.keep_days = 30
        self.ranker = ""

    def budget_for(self, tool: str) -> int | None:
        return self.tool_budgets.get(tool, self.result_budget)


def ranker_named(name: str) -> "Ranker | None":
    """The ranker for the setting's value: "local", "local:MODEL" or "MODULE:NAME"."""
    if not name:
        return None
    if name == "local" or name.startswith("local:"):
        from tersely.rankers import DEFAULT_MODEL, local

        return local(name.partition(":")[2] or DEFAULT_MODEL)
    from pkgutil import resolve_name

    try:
        ranker: Ranker = resolve_name(name)
    except Exception as error:
        advice = 'Give "local", "local:MODEL" or "MODULE:NAME".'
        raise ConfigError(
            f"Cannot load the ranker {name}. {type(error).__name__}: {error}. {advice}"
        ) from error
    return ranker


def is_off() -> bool:
    return means_yes(os.environ.get(OFF_VARIABLE, ""))


def means_yes(value: str) -> bool:
    return value.strip().lower() not in ("", "0", "false", "no")


def load(*, result_budget: int | None = None, exclude_tools: tuple[str, ...] = ()) -> Settings:
    """The user's file, then the project's, then these flags. A later budget wins, and exclusions add up."""
    settings = Settings()
    users = os.path.join(config_folder(), _FILE_NAME)
    for path in dict.fromkeys((users, _project_file())):
        if path and os.path.exists(path):
            from tersely.integrations.settings._file import read

            values = read(path, is_users=path == users)
            settings.result_budget = values.get("result_budget", settings.result_budget)
            settings.tool_budgets |= values.get("tool_budgets", {})
            settings.exclude_tools += tuple(values.get("exclude_tools", ()))
            settings.ranker = values.get("ranker", settings.ranker)
            settings.keep_days = values.get("keep_days", settings.keep_days)
    if result_budget is not None:
        settings.result_budget, settings.tool_budgets = result_budget, {}
    settings.exclude_tools = tuple(dict.fromkeys((*settings.exclude_tools, *exclude_tools)))
    return settings


def _project_file() -> str | None:
    """The nearest one, from the working folder up to the top of its repository."""
    try:
        folder = os.getcwd()
    except OSError:  # it has been deleted
        return None
    while not os.path.isfile(path := os.path.join(folder, _FILE_NAME)):
        above = os.path.dirname(folder)
        if above == folder or os.path.exists(os.path.join(folder, ".git")):
            return None
        folder = above
    return path
