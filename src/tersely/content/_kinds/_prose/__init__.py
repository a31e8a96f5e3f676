"""Prose and Markdown."""

from tersely.content._kinds._prose._markdown import structured_spans
from tersely.content._kinds._prose._sentences import PROSE, split_prose

__all__ = ["PROSE", "split_prose", "structured_spans"]
