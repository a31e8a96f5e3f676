"""Conversations, read from files as people and coding agents save them."""

from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._recordings import Recordings

__all__ = ["Conversation", "Recordings"]
