"""Text of no certain kind: whole lines, each under the heading or line that it belongs to."""

from tersely.content._codecs.lines.encode import line_forms
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.plain import split_plain
from tersely.content._kinds.log import LOG
from tersely.content._patterns.templates import is_noise

TEXT = Kind(
    "text", lambda text: True, split_plain, line_forms, if_coloured=LOG, is_bulk=is_noise, can_keep_lines=True
)
