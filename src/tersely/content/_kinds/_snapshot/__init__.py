"""A browser's accessibility tree, as Playwright writes it: one element a line, each with its `ref`."""

from tersely.content._engine import Kind
from tersely.content._kinds._snapshot._cut import split
from tersely.content._kinds._snapshot._form import short_form
from tersely.content._kinds._snapshot._tree import is_snapshot

__all__ = ["SNAPSHOT"]

SNAPSHOT = Kind("snapshot", is_snapshot, split, short_form)
