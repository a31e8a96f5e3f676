"""The value of a text in any of these notations."""

from tersely.content._kinds._data._python import read_python
from tersely.content._kinds._data._xml import read_xml
from tersely.content._kinds._data._yaml import read_yaml
from tersely.content._records import Value


def read_records(text: str) -> Value | None:
    if document := read_python(text) or read_yaml(text):
        return document.value
    xml = read_xml(text)
    return {xml.tree.root.tag: xml.tree.fields(xml.tree.root)} if xml else None
