"""`tersely launch`: a coding agent, sent through a private proxy and given the expand tool."""

from tersely.integrations.launch._agent import Unsupported
from tersely.integrations.launch._session import Session, find_agent, prepared
from tersely.integrations.launch._setup import Setup

__all__ = ["Session", "Setup", "Unsupported", "find_agent", "prepared"]
