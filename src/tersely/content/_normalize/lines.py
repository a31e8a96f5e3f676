"""What a program's output loses for good: overwritten frames and padding."""

from tersely.content._normalize.padding import unpadded, unpadded_reports
from tersely.content._normalize.progress import last_frames


def normalize_lines(text: str) -> str:
    return unpadded_reports(unpadded(last_frames(text)))
