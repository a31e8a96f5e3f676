"""Text in, text out: one module for each kind of content, and one selector for them all."""

from tersely.content._code import Compacted, compact_code
from tersely.content._compress import Compressed, compress
from tersely.content._expand import expand
from tersely.content._json import to_json

__all__ = ["Compacted", "Compressed", "compact_code", "compress", "expand", "to_json"]
