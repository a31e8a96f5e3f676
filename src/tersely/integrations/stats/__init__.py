"""What the commands have saved: counts and tool names, in a file on this machine. Light enough for `run`."""

from tersely.integrations.stats._counts import WHOLE_REQUESTS, Counts
from tersely.integrations.stats._file import Row, location, read, record, record_expansion, record_result

__all__ = [
    "WHOLE_REQUESTS",
    "Counts",
    "Row",
    "location",
    "read",
    "record",
    "record_expansion",
    "record_result",
]
