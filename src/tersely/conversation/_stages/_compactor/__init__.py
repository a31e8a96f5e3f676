"""The stage that drops or summarises old messages."""

from tersely.conversation._stages._compactor._compactor import ContextCompactor

__all__ = ["ContextCompactor"]
