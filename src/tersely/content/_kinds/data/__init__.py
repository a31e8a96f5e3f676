"""Readers of data in other notations than JSON. None evaluates its input."""

from tersely.content._kinds.data.any import read_records
from tersely.content._kinds.data.python import PYTHON
from tersely.content._kinds.data.xml import XML
from tersely.content._kinds.data.yaml import YAML

__all__ = ["PYTHON", "XML", "YAML", "read_records"]
