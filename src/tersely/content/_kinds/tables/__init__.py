"""Tables drawn in text: Markdown, database clients' boxes, and the aligned columns of commands."""

from tersely.content._cutting.kinds.prose import keep_each_state
from tersely.content._kinds.tables.kind import TEXT_TABLE

__all__ = ["TEXT_TABLE", "keep_each_state"]
