"""The real coding agents, isolated, against a scripted model."""

from support.coding_agents._agents import AGENTS
from support.coding_agents._machine import Machine, why_not
from support.coding_agents._model import ANSWERS, URL

__all__ = ["AGENTS", "ANSWERS", "URL", "Machine", "why_not"]
