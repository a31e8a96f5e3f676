"""The value of a text in any of these notations."""

from tersely.content._kinds.data.python import read_python
from tersely.content._kinds.data.xml import read_xml
from tersely.content._kinds.data.yaml import read_yaml
from tersely.content._records.values import Value


def read_records(text: str) -> tuple[Value | None, bool]:
    """Return it, and whether it had been cut off."""
    if document := read_python(text) or read_yaml(text):
        return document.value, document.is_cut_off
    xml = read_xml(text)
    return {xml.tree.root.tag: xml.tree.fields(xml.tree.root)} if xml else None, False
