"""The OpenAI Agents SDK: `Runner.run(agent, prompt, run_config=tersely_config(agent))`."""

import asyncio
import inspect
import json
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from tersely._errors import ConfigError
from tersely._extras import needs_extra
from tersely.conversation import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    Stage,
    Transcript,
    drops_results,
    expand_tool_schema,
)
from tersely.integrations._retelling import request_of
from tersely.integrations._shrinker import OnReport, Shrinker, is_not_stored, is_relays_expand, log
from tersely.store import Store

with needs_extra("openai-agents"):
    from agents import Agent, FunctionTool, RunConfig
    from agents.run import CallModelData, ModelInputData
    from agents.tool_context import ToolContext

__all__ = ["tersely_config"]

_REMEMBERED_RESULTS = 10_000


def tersely_config(
    agent: Agent[Any],
    run_config: RunConfig | None = None,
    *,
    store: Store | None = None,
    result_budget: int | None = None,
    exclude_tools: Sequence[str] = (),
    on_report: OnReport | None = None,
    stage: Stage | None = None,
) -> RunConfig:
    """Return a copy of `run_config` that compresses the tool results that the model is sent.

    The expand tool is added to `agent` and to the agents it can hand off to. An input filter in
    `run_config` runs first. Sessions and run results keep the originals.
    """
    if not isinstance(agent, Agent):
        raise ConfigError(f"agent must be an Agent of the OpenAI Agents SDK, not {type(agent).__name__}.")
    if not isinstance(run_config, RunConfig | None):
        raise ConfigError(f"run_config must be a RunConfig, not {type(run_config).__name__}.")
    run_config = run_config or RunConfig()
    shrinker = Shrinker.with_store(store, result_budget, exclude_tools, on_report, stage)
    for member in _team(agent) if shrinker.stores else ():
        # Where the first tool's output ends the run, an expansion would become the final answer.
        if member.tool_use_behavior != "stop_on_first_tool" and not any(
            tool.name == EXPAND_TOOL_NAME for tool in member.tools
        ):
            member.mcp_servers = [cast(Any, _WithoutExpand(server)) for server in member.mcp_servers]
            member.tools = [*member.tools, _expand_tool(member.mcp_servers)]
    return replace(run_config, call_model_input_filter=_Filter(shrinker, run_config))


def _team(first: Agent[Any]) -> Iterator[Agent[Any]]:
    waiting: list[Any] = [first]
    seen = set()
    while waiting:
        agent = waiting.pop()
        if reference := getattr(agent, "_agent_ref", None):  # made by handoff()
            agent = reference()
        if isinstance(agent, Agent) and id(agent) not in seen:
            seen.add(id(agent))
            waiting += agent.handoffs
            yield agent


class _WithoutExpand:
    """An MCP server that lists no expand tool, since ours answers for it and the SDK refuses two."""

    def __init__(self, server: Any) -> None:
        self.server = server
        self.expand_tools: list[str] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "server"), name)

    async def list_tools(self, *arguments: Any, **options: Any) -> list[Any]:
        tools = await self.server.list_tools(*arguments, **options)
        self.expand_tools = [tool.name for tool in tools if is_relays_expand(tool.name)]
        return [tool for tool in tools if tool.name not in self.expand_tools]


def _expand_tool(servers: list[Any]) -> FunctionTool:
    return FunctionTool(
        name=EXPAND_TOOL_NAME,
        description=EXPAND_TOOL_DESCRIPTION,
        params_json_schema=expand_tool_schema(),
        on_invoke_tool=partial(_expand, servers),
        strict_json_schema=False,  # which would make every parameter a required one
    )


async def _expand(servers: list[_WithoutExpand], context: ToolContext[Any], arguments: str) -> str:
    # The store is the run's and not the tool's, since one agent may serve many tenants.
    input_filter = context.run_config and context.run_config.call_model_input_filter
    if not isinstance(input_filter, _Filter) or not input_filter.shrinker.stores:
        log.warning("The expand tool was called in a run whose input filter is not from tersely_config().")
        return "Error: nothing can be expanded in this run. Run the tool again to get its output."
    answer = await asyncio.to_thread(input_filter.shrinker.expand, arguments)
    if is_not_stored(answer):
        for server in servers:
            for name in getattr(server, "expand_tools", ()):
                if not (result := await server.call_tool(name, json.loads(arguments))).is_error:
                    return str(result.content[0].text)
    return answer


class _Filter:
    def __init__(self, shrinker: Shrinker, run_config: RunConfig) -> None:
        self.shrinker = shrinker
        self._settings = run_config.model_settings
        earlier = run_config.call_model_input_filter
        self._earlier: Any = earlier._earlier if isinstance(earlier, _Filter) else earlier
        self._replaced: OrderedDict[int, None] = OrderedDict()

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        model_data = data.model_data
        if self._earlier:
            filtered = self._earlier(data)
            model_data = await filtered if inspect.isawaitable(filtered) else filtered
            if not isinstance(model_data, ModelInputData):
                given = type(model_data).__name__
                raise ConfigError(f"call_model_input_filter must return a ModelInputData, not {given}.")
        items = list(model_data.input)
        # A result without its call continues a conversation that OpenAI keeps. The SDK tells what it has
        # sent there by comparing items, so it would send a changed one again on every turn.
        alone = {answer.position for answer in Transcript(items).answers if not answer.call}
        places = [at for at in range(len(items)) if at not in alone]
        known = [items[at] for at in places]
        body = self._body(data.agent, known, model_data.instructions)
        processed = (await self.shrinker.ashrink(body))["input"]
        if len(processed) != len(known):  # a stage dropped messages, which OpenAI would keep all the same
            return ModelInputData(input=items if alone else processed, instructions=model_data.instructions)
        for at, before, item in zip(places, known, processed, strict=True):
            if item is not before:
                self._remember(items[at])
                items[at] = item
        # That still happens to results that began such a conversation, together with their calls.
        sent_before = {at for at in alone if _fingerprint(items[at]) in self._replaced}
        if len(sent_before) < len(items):
            items = [item for at, item in enumerate(items) if at not in sent_before]
        return ModelInputData(input=items, instructions=model_data.instructions)

    def _body(self, agent: Agent[Any], items: list[Any], instructions: str | None) -> dict[str, Any]:
        tools = (getattr(tool, "params_json_schema", None) for tool in agent.tools)
        settings = agent.model_settings.resolve(self._settings)
        return request_of(
            "input",
            items,
            counted=[instructions, *tools] if self.shrinker.stage else (),
            can_expand=any(
                getattr(getattr(tool, "on_invoke_tool", None), "func", None) is _expand
                for tool in agent.tools
            ),
            drops_results=drops_results(vars(settings)),
            tool_choice=settings.tool_choice,
        )

    def _remember(self, item: Any) -> None:
        self._replaced[_fingerprint(item)] = None
        if len(self._replaced) > _REMEMBERED_RESULTS:
            self._replaced.popitem(last=False)


def _fingerprint(item: Any) -> int:
    return hash((item.get("call_id"), str(item.get("output"))))
