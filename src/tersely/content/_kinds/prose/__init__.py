"""Prose and Markdown."""

from tersely.content._cutting.kinds.prose import split_prose
from tersely.content._kinds.prose.sentences import PROSE
from tersely.content._parsers.markdown import structured_spans

__all__ = ["PROSE", "split_prose", "structured_spans"]
