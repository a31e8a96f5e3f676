"""The tool loop."""

import copy
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from tersely._errors import ConfigError, InputError, require_int
from tersely._report import Notice, Report, Step
from tersely._tokens import count_tokens
from tersely.agent._calling import task_for
from tersely.agent._hooks import LoopHooks
from tersely.agent._originals import Originals
from tersely.agent._results import PROVIDERS, result_messages
from tersely.agent._stages import Stages
from tersely.agent._tools import Tool, as_text, expand_tool, tool_from
from tersely.conversation import (
    EXPAND_TOOL_NAME,
    Call,
    CompressionManager,
    Stage,
    Task,
    ToolDeferral,
    Transcript,
    Work,
    arun_work,
    catching,
    is_expand_call,
    read_message,
    require_stage,
    run_work,
    wire_named,
)
from tersely.models import Model, Reply, Usage, require_model
from tersely.store import MemoryStore

_COMPLETE = ("tool_calls", "function_call", "stop")  # after any other reason, no call is run


@dataclass(frozen=True, kw_only=True)
class AgentResult(Report):
    text: str
    messages: list[Any]  # as last sent, with what followed; pass it as `history` to go on
    finish_reason: str  # the model's own, "max_tool_roundtrips" or "hook"
    usage: Usage  # all that the run was billed for, summaries included
    summary_usage: Usage


class Agent:
    """Calls a model, runs the tools that it asks for, and repeats until it answers.

    Before each call of the model come summaries, compaction, the caller's hook, and then StableCompressor.
    Runs share nothing but the stages' stores, so one agent can serve many at once.
    """

    def __init__(
        self,
        *,
        model: Model,
        name: str = "agent",
        tools: Sequence[Callable[..., Any]] = (),
        instructions: str | None = None,
        compress_tool_results: bool = False,
        compression_manager: Stage | None = None,
        context_compactor: Stage | None = None,
        loop_hooks: LoopHooks | None = None,
        max_tool_roundtrips: int = 10,
        defer_tools: bool = False,
    ) -> None:
        require_model(model)
        require_int("max_tool_roundtrips", max_tool_roundtrips)
        for option, value, kind in (
            ("name", name, str),
            ("tools", tools, list if not isinstance(tools, tuple) else tuple),
            ("instructions", instructions or "", str),
            ("compress_tool_results", compress_tool_results, bool),
            ("defer_tools", defer_tools, bool),
            ("loop_hooks", loop_hooks or LoopHooks(), LoopHooks),
        ):
            if not isinstance(value, kind):
                raise ConfigError(f"{option} must be a {kind.__name__}, not {value!r}.")
        if model.provider not in PROVIDERS:
            raise ConfigError(
                f"A model's provider must be one of {', '.join(PROVIDERS)}, not {model.provider!r}."
            )
        if compress_tool_results and compression_manager is None:
            compression_manager = CompressionManager()
        stages = {"compression_manager": compression_manager, "context_compactor": context_compactor}
        for option, stage in stages.items():
            if stage is not None:
                require_stage(option, stage)

        self.name = name
        self._model = model
        self._instructions = instructions
        self._loop_hooks = loop_hooks or LoopHooks()
        self._max_tool_roundtrips = max_tool_roundtrips
        self._stages = [stage for stage in stages.values() if stage is not None]
        self._originals = Originals()
        stores = Stages(self._stages, model, own_store := MemoryStore()).stores
        self._tools: dict[str, Tool] = {}
        # The expand tool is offered from the start: adding it later would void the cache and signatures.
        for tool in [*map(tool_from, tools), *([expand_tool(stores)] if stores else [])]:
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise ConfigError(f"Two tools are named {tool.name}.")
        wire = wire_named(model.provider)
        self._deferral = ToolDeferral(
            next((s for s in stores if s is not own_store), None), is_on=defer_tools
        )
        self._definitions = [wire.tool_definition(*tool[:3]) for tool in self._tools.values()]

    def run(self, prompt: str | list[Any], *, history: Sequence[Any] = ()) -> AgentResult:
        """`prompt` is text or the provider's content parts. `history` is an earlier result's `messages`."""
        return run_work(self._loop(prompt, history))

    async def arun(self, prompt: str | list[Any], *, history: Sequence[Any] = ()) -> AgentResult:
        return await arun_work(self._loop(prompt, history))

    def _loop(self, prompt: str | list[Any], given: Sequence[Any]) -> Work[AgentResult]:
        history, hooks = self._opening(prompt, given), self._loop_hooks
        own_stores = self._originals.stores_for(Transcript(history))
        stages = Stages(self._stages, self._model, own_stores[0])
        tools = self._tools
        if stages.stores:
            tools = tools | {EXPAND_TOOL_NAME: expand_tool([*stages.stores, *own_stores[1:]])}
        usage = Usage()
        for roundtrip in range(self._max_tool_roundtrips):
            hook = hooks.before_llm_call and partial(self._before_llm_call, roundtrip=roundtrip)
            definitions = self._definitions_for(history)
            history, sent = yield from stages.prepare(history, definitions, hook)
            reply = yield from self._complete(sent, definitions)
            usage += reply.usage
            finish_reason, said = reply.finish_reason, reply.items or (reply.message,)
            # The provider has run its own tools, such as the search for deferred ones.
            ours = (message for message in said if message.get("type") in (None, "function_call"))
            calls = [call for message in ours for call in read_message(message)[0].calls]
            added = list(said) if calls or reply.text else []  # an empty message would be refused later
            yield from _hook(hooks.after_llm_call, reply, roundtrip)
            if calls:
                answers = yield from self._answer(calls, tools, finish_reason)
                added += result_messages(self._model.provider, calls, answers)
                for call, (text, _) in zip(calls, answers, strict=True):
                    if is_expand_call(call):
                        stages.steps.append(
                            Step(method="expand", input_tokens=0, output_tokens=count_tokens(text))
                        )
            history, sent = [*history, *added], [*sent, *added]
            if not calls or finish_reason not in (*_COMPLETE, "length"):
                break
            spent = (usage + stages.usage).total_tokens
            if _says((yield from _hook(hooks.on_roundtrip_complete, roundtrip, spent)), "stop"):
                finish_reason = "hook"
                break
        else:
            finish_reason = "max_tool_roundtrips"
            cause = (
                f"{self.name} was stopped after {self._max_tool_roundtrips} round trips, without an answer."
            )
            stages.warnings.append(Notice("max-tool-roundtrips", cause))
        return AgentResult(
            text=reply.text,
            messages=self._originals.tied_to(sent, own_stores) if own_stores[0] in stages.stores else sent,
            finish_reason=finish_reason,
            usage=usage + stages.usage,
            summary_usage=stages.usage,
            compression=tuple(stages.steps),
            warnings=tuple(dict.fromkeys(stages.warnings)),
        )

    def _opening(self, prompt: str | list[Any], history: Sequence[Any]) -> list[Any]:
        if not isinstance(prompt, str | list) or not prompt:
            raise InputError(f"The prompt must be text or a list of content parts, not {prompt!r}.")
        if not isinstance(history, list | tuple):
            raise InputError(f"history must be a list of messages, not {type(history).__name__}.")
        earlier = Transcript(history)
        if earlier.warnings or (earlier.answers and earlier.wire.name != self._model.provider):
            raise InputError(f"history must hold messages in the model's format, {self._model.provider}.")
        has_system = history and read_message(history[0])[0].role == "system"
        system = (
            [{"role": "system", "content": self._instructions}]
            if self._instructions and not has_system
            else []
        )
        # A copy, since hooks may change messages in place.
        return copy.deepcopy([*system, *history, {"role": "user", "content": prompt}])

    def _definitions_for(self, history: list[Any]) -> list[Any]:
        body = {"messages": history, "tools": self._definitions}
        return list(self._deferral.apply(body, self._model.provider, self._model.name)["tools"])

    def _complete(self, messages: list[Any], tools: list[Any]) -> Work[Reply]:
        model = self._model
        [reply] = yield [
            Task(
                partial(model.complete, messages, tools=tools),
                partial(model.acomplete, messages, tools=tools),
            )
        ]
        return cast(Reply, reply)

    def _before_llm_call(self, messages: list[Any], roundtrip: int) -> Work[list[Any]]:
        returned = yield from _hook(self._loop_hooks.before_llm_call, messages, roundtrip)
        if returned is not None and not isinstance(returned, list):
            raise ConfigError(f"before_llm_call must return a list or None, not {type(returned).__name__}.")
        return list(messages if returned is None else returned)

    def _answer(
        self, calls: Sequence[Call], tools: dict[str, Tool], finish_reason: str
    ) -> Work[list[tuple[str, bool]]]:
        """Run the calls side by side. Return each one's text, and whether it failed."""
        values: dict[int, Any] = {}
        tasks: dict[int, Task] = {}
        for i, call in enumerate(calls):
            try:
                if finish_reason not in _COMPLETE:  # its arguments may parse, and yet be incomplete
                    cause = (
                        "reached its token limit"
                        if finish_reason == "length"
                        else f"ended in {finish_reason}"
                    )
                    raise InputError(f"The reply {cause}, so this call was not run.")
                tool, arguments = _parse(call, tools)
            except InputError as error:
                values[i] = error
                continue
            verdict = yield from _hook(self._loop_hooks.before_tool_exec, call.name, arguments)
            if _says(verdict, "skip"):
                values[i] = verdict.get("result", "The call was skipped.")
            else:
                tasks[i] = catching(task_for(tool.run, arguments))
        values |= zip(tasks, (yield list(tasks.values())), strict=True)
        answers = []
        for i, call in enumerate(calls):
            text = as_text(values[i])
            if (
                i in tasks
                and (changed := (yield from _hook(self._loop_hooks.after_tool_exec, call.name, text)))
                is not None
            ):
                text = as_text(changed)
            answers.append((text, isinstance(values[i], Exception)))
        return answers


def _parse(call: Call, tools: dict[str, Tool]) -> tuple[Tool, dict[str, Any]]:
    if call.name not in tools:
        raise InputError(f"There is no tool {call.name}. The tools are: {', '.join(tools) or 'none'}.")
    try:
        arguments = json.loads(call.arguments or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"The arguments are not valid JSON: {error}") from error
    if not isinstance(arguments, dict):
        raise InputError("The arguments must be a JSON object.")
    return tools[call.name], arguments


def _hook(hook: Callable[..., Any] | None, *arguments: Any) -> Work[Any]:
    return None if hook is None else (yield [task_for(hook, *arguments)])[0]


def _says(verdict: object, key: str) -> bool:
    # A guard that is misunderstood must not be read as consent.
    if verdict is not None and not isinstance(verdict, Mapping):
        raise ConfigError(f'The hook must return None or a dict such as {{"{key}": True}}, not {verdict!r}.')
    return bool(verdict and verdict.get(key))
