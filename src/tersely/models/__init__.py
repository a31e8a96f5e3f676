"""Chat models, on their providers' official SDKs. An SDK is imported when its model is made."""

from tersely.models._anthropic import anthropic
from tersely.models._base import Model, Reply, Usage
from tersely.models._openai import openai

__all__ = ["Model", "Reply", "Usage", "anthropic", "openai"]
