"""YAML as plain JSON data, with the line of every key.

PromptOpsKit reads YAML 1.2, where `no`, `on` and `12:30` are text. PyYAML reads 1.1, so only its parser is
used, and values are built here. No tag can therefore construct an object.
"""

import re
from collections.abc import Callable
from typing import Any

import yaml

from tersely.prompts._problems import Place, RefusedError

KeyPath = tuple[str | int, ...]

MAX_VALUES = 100_000  # after aliases are expanded
MAX_DEPTH = 64
_CONSTANTS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9_]{0,99})")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]{1,2})?")
_TEXT_TAG = "tag:yaml.org,2002:str"
_UNTAGGED = "untagged"


class _Parser(yaml.BaseLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        return _UNTAGGED


class _Builder:
    def __init__(self, start: Place, number: Callable[[str], object]) -> None:
        self.start = start
        self.number = number
        self.places: dict[KeyPath, Place] = {}
        self.values = 0

    def place(self, line: int) -> Place:
        return Place(self.start.file, (self.start.line or 1) + line)

    def refuse(self, node: yaml.Node, cause: str) -> RefusedError:
        return RefusedError(self.place(node.start_mark.line).problem("POK001", cause))

    def build(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or depth > MAX_DEPTH:
            raise self.refuse(node, f"The YAML expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels.")
        if node.tag not in (_UNTAGGED, _TEXT_TAG):
            raise self.refuse(node, f"The YAML tag {node.tag!r} is not allowed.")
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, path, depth + 1)
        if isinstance(node, yaml.ScalarNode):
            text = _text(node)
            if node.style or node.tag == _TEXT_TAG:
                return text
            is_number = _INTEGER.fullmatch(text) or _FLOAT.fullmatch(text)
            return self.number(text) if is_number else _CONSTANTS.get(text, text)
        for index, item in enumerate(node.value):
            self.places[(*path, index)] = self.place(item.start_mark.line)
        return [self.build(item, (*path, index), depth + 1) for index, item in enumerate(node.value)]

    def mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.refuse(key, "A key must be text. Put quotes around a value that starts with {{.")
            if (name := _text(key)) in own:
                raise self.refuse(key, f'The key "{name}" appears twice.')
            if name == "<<" and not key.style:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise self.refuse(key, "<< can only merge mappings.")
                    inherited = self.build(source, path, depth) | inherited
            else:
                self.places[(*path, name)] = self.place(key.start_mark.line)
                own[name] = self.build(value, (*path, name), depth)
        return inherited | own


def _text(node: yaml.ScalarNode) -> str:
    """JSON escapes an emoji as two surrogates, which PyYAML leaves apart."""
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _number(text: str) -> float:
    return int(text.replace("_", "")) if _INTEGER.fullmatch(text) else float(text)


def load_yaml(
    text: str, start: Place, *, number: Callable[[str], object] = _number
) -> tuple[Any, dict[KeyPath, Place]]:
    """Return the data, and the place of each key and list item. `start` is where the text begins."""
    builder = _Builder(start, number)
    try:
        parser = _Parser(text)
        root = parser.get_single_node()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise _syntax_error(builder.place(line), error) from None
    except yaml.reader.ReaderError as error:
        place = builder.place(text.count("\n", 0, error.position))
        raise RefusedError(place.problem("POK001", f"Invalid YAML: {error.reason}.")) from None
    except (ValueError, OverflowError):  # PyYAML lets these through, as from "\UFFFFFFFF"
        place = builder.place(parser.line)
        raise RefusedError(place.problem("POK001", "Invalid YAML: a number here is out of range.")) from None
    except RecursionError:
        raise RefusedError(start.problem("POK001", "The YAML is nested too deeply.")) from None
    return (None if root is None else builder.build(root, ())), builder.places


def _syntax_error(place: Place, error: yaml.MarkedYAMLError) -> RefusedError:
    cause = f"Invalid YAML: {', '.join(filter(None, (error.context, error.problem)))}."
    if "escape" not in cause:
        return RefusedError(place.problem("POK001", cause))
    snippet = (error.problem_mark.buffer or "")[: error.problem_mark.pointer] if error.problem_mark else ""
    in_regex = re.search(r"_regex\b|\bpattern\b", snippet.rpartition("\n")[2])
    advice = "Backslashes need single quotes, or the unquoted /pattern/flags form."
    return RefusedError(place.problem("POK013" if in_regex else "POK001", cause, advice))
