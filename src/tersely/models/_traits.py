"""What differs from one model to the next. Every rule that depends on a model's name is in this table.

The first row that fits counts. A family's last row takes the versions that are newer than this table, and has
the rules of the newest that it knows. A name of no family has no rules: it is sent what the caller wrote.
"""

import re
from typing import Literal, NamedTuple


class Traits(NamedTuple):
    samples_while_reasoning: bool = True  # it takes temperature and top_p then too
    reasons: Literal["unknown", "never", "if asked", "by default"] = "unknown"
    takes_budget: bool = True  # Anthropic's thinking.budget_tokens; otherwise its thinking is adaptive
    takes_effort: bool = False  # Anthropic's output_config.effort
    binds_thinking: bool = True  # a signed thinking block is refused once anything before it has changed
    most_image_tokens: int = 4784  # to which Claude scales an image down
    searches_tools: bool = False  # in Anthropic's Messages or OpenAI's Responses, it loads deferred tools
    least_cached_tokens: int = 0  # for a model that caches only what is marked: the shortest prefix it caches
    takes_max_tokens: bool = True  # in Chat Completions, where the newer field is max_completion_tokens
    chat_takes_tools: bool = True  # in Chat Completions, while it reasons


_GPT = Traits(False, "by default", takes_max_tokens=False)
_GPT_5_4 = _GPT._replace(searches_tools=True)
_CLAUDE_3 = Traits(False, "if asked", binds_thinking=False, most_image_tokens=1600, least_cached_tokens=1024)
_CLAUDE_4_5 = _CLAUDE_3._replace(searches_tools=True)
_CLAUDE = Traits(
    False, "if asked", takes_budget=False, takes_effort=True, searches_tools=True, least_cached_tokens=1024
)
_TABLE = {
    r"gpt-(3|4|35|4o)|chatgpt-4o": Traits(reasons="never"),
    r"gpt-5-chat": Traits(reasons="never", takes_max_tokens=False),
    r"gpt-5\.([1-3](?!\d|-(pro|chat|codex))|4-nano)": _GPT._replace(reasons="if asked"),
    r"gpt-5\.4(?!\d|-(pro|chat|codex))": _GPT_5_4._replace(reasons="if asked"),
    r"gpt-5(?!\.\d)|gpt-5\.[1-3]|o\d": _GPT,
    r"gpt-5\.[45]": _GPT_5_4,
    r"gpt-\d+": _GPT_5_4._replace(chat_takes_tools=False),
    r"claude-(instant|v?2|3-(haiku|sonnet))": _CLAUDE_3._replace(least_cached_tokens=0),
    r"claude-3|claude-opus-4[-.]1|claude-(opus|sonnet)-4(?![-.][1-9]\b)": _CLAUDE_3,
    r"claude-sonnet-4[-.]5": _CLAUDE_4_5,
    r"claude-haiku-4[-.]5": _CLAUDE_4_5._replace(least_cached_tokens=4096),
    r"claude-sonnet-4[-.]6": _CLAUDE_4_5._replace(takes_effort=True),
    r"claude-opus-4[-.][56]": _CLAUDE_4_5._replace(takes_effort=True, least_cached_tokens=4096),
    r"claude-opus-4[-.][78]|claude-(opus|sonnet|fable|mythos)-5(?![-.][1-9]\b)": _CLAUDE._replace(
        binds_thinking=False
    ),
    r"claude-[a-z]+": _CLAUDE,
}
# A host may put its own prefix first: ft:gpt-4o, openai/gpt-5, us.anthropic.claude-opus-4-7.
_ROWS = [(re.compile(rf"(?:^|[/:.])(?:{names})\b"), traits) for names, traits in _TABLE.items()]


def traits_of(name: str) -> Traits:
    return next((traits for names, traits in _ROWS if names.search(name.lower())), Traits())
