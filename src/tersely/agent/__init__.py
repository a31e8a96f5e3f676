"""A small, complete tool loop with compression built in."""

from tersely.agent._agent import Agent, AgentResult
from tersely.agent._hooks import LoopHooks

__all__ = ["Agent", "AgentResult", "LoopHooks"]
