"""Which requests are really sent smaller: all, none, or all but those of a share of the conversations."""

import hashlib
from dataclasses import dataclass
from typing import Any

from tersely._errors import ConfigError
from tersely.conversation import Request, as_json


@dataclass(frozen=True)
class Trial:
    shadow: bool = False
    holdout: float = 0

    def __post_init__(self) -> None:
        if (
            isinstance(self.holdout, bool)
            or not isinstance(self.holdout, int | float)
            or not 0 <= self.holdout <= 1
        ):
            raise ConfigError(f"holdout must be a share from 0 to 1, such as 0.1, not {self.holdout!r}.")
        if self.shadow and self.holdout:
            raise ConfigError("shadow leaves every conversation alone, so it cannot be used with holdout.")

    def place_of(self, body: Any, request: Request) -> tuple[str, bool]:
        """The name of the request's conversation, if it is compared, and whether it is left alone.

        Both follow from the user's first message, so every request and every replica agrees.
        """
        if not self.holdout:
            return "", False
        opening = next((view.text for view in request.transcript.views if view.role == "user"), "")
        if body.get("conversation"):
            opening = as_json(body["conversation"])
        elif request.is_continued:  # it does not show how its conversation began
            return "", True
        name = hashlib.sha256(opening.encode("utf-8", "surrogatepass")).hexdigest()[:12]
        return name, int(name, 16) < self.holdout * 16 ** len(name)
