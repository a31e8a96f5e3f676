"""Readers of data in other notations than JSON. None evaluates its input."""

from tersely.content._kinds._data._any import read_records
from tersely.content._kinds._data._python import PYTHON
from tersely.content._kinds._data._xml import XML
from tersely.content._kinds._data._yaml import YAML

__all__ = ["PYTHON", "XML", "YAML", "read_records"]
