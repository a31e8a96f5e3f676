"""Source code: recognising it, cutting it by definition, and compacting it."""

from tersely.content._code.compact import Compacted, compact_code
from tersely.content._code.detect import looks_like_code
from tersely.content._code.languages import language_of_file
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.code import split_code

CODE = Kind(
    name="code", detect=looks_like_code, split=split_code, exact=lambda text: True, can_keep_lines=True
)

__all__ = ["CODE", "Compacted", "compact_code", "language_of_file"]
