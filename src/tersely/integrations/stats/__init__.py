"""What the commands have saved: counts and tool names, in a file on this machine. Light enough for `run`."""

from tersely.integrations.stats._counts import (
    CONVERSATION,
    ESTIMATED,
    HOLDOUT,
    REPLIES,
    REPORTED,
    REQUESTS,
    SHADOW,
    STARTS,
    WHOLE_REQUESTS,
    WITHOUT_US,
    Counts,
)
from tersely.integrations.stats._file import Row, location, read, record, record_expansion, record_result

__all__ = [
    "CONVERSATION",
    "ESTIMATED",
    "HOLDOUT",
    "REPLIES",
    "REPORTED",
    "REQUESTS",
    "SHADOW",
    "STARTS",
    "WHOLE_REQUESTS",
    "WITHOUT_US",
    "Counts",
    "Row",
    "location",
    "read",
    "record",
    "record_expansion",
    "record_result",
]
