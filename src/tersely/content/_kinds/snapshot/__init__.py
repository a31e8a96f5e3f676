"""A browser's accessibility tree, as Playwright writes it: one element a line, each with its `ref`."""

from tersely.content._codecs.snapshot import short_form
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.snapshot import split_snapshot
from tersely.content._parsers.snapshot import is_snapshot

__all__ = ["SNAPSHOT"]

SNAPSHOT = Kind("snapshot", is_snapshot, split_snapshot, short_form)
