"""Chat models, on their providers' official SDKs. An SDK is imported when its model is made."""

from tersely.models._anthropic import DEFAULT_MAX_TOKENS, anthropic
from tersely.models._base import Model, Reply, Usage, require_model
from tersely.models._openai import openai
from tersely.models._openai_responses import openai_responses
from tersely.models._thetokencompany import DEFAULT_MODEL, TheTokenCompany
from tersely.models._traits import Traits, traits_of

__all__ = [
    "DEFAULT_MAX_TOKENS",
    "DEFAULT_MODEL",
    "Model",
    "Reply",
    "TheTokenCompany",
    "Traits",
    "Usage",
    "anthropic",
    "openai",
    "openai_responses",
    "require_model",
    "traits_of",
]
