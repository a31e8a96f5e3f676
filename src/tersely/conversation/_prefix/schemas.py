"""A tool's JSON Schema without what no model needs. It accepts exactly the same values."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_DEFINITIONS = ("$defs", "definitions")
# Where a schema holds further schemas. Under any other key, such as `default`, a "title" is data.
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", *_DEFINITIONS)
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems", "items")
_SCHEMAS = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_OTHER_WAYS_TO_REFER = ("$id", "$anchor", "$dynamicRef", "$dynamicAnchor", "$recursiveRef")
_LOCAL_REF = re.compile(r"#/(\$defs|definitions)/([^/~%]+)(?:/.*)?")
# Without its name, a schema is read as of the latest draft, in which these mean something else.
_CHANGED_SINCE_DRAFT_7 = ("additionalItems", "dependencies")


def lean(schema: Any, name: str = "") -> Any:
    """Drop unused definitions, titles that only repeat a name, and the name of the dialect."""
    if not isinstance(schema, Mapping):
        return schema
    try:
        schema = _without_titles(_without_unused(schema), name)
        if not any(map(_depends_on_dialect, _objects_in(schema))):
            schema.pop("$schema", None)
    except RecursionError:
        pass
    return schema


def _without_unused(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    groups = {key: schema[key] for key in _DEFINITIONS if isinstance(schema.get(key), Mapping)}
    if not groups or any(key in node for node in _objects_in(schema) for key in _OTHER_WAYS_TO_REFER):
        return schema
    rest = {key: value for key, value in schema.items() if key not in groups}
    used, pending = set[tuple[str, str]](), [rest]
    while pending:
        for ref in (node["$ref"] for node in _objects_in(pending.pop()) if isinstance(node.get("$ref"), str)):
            found = _LOCAL_REF.fullmatch(ref)
            if not found and any(key in ref for key in groups):
                return schema
            if found and (found[1], found[2]) not in used:
                used.add((found[1], found[2]))
                pending.append(groups.get(found[1], {}).get(found[2]))
    kept = {key: {n: each for n, each in group.items() if (key, n) in used} for key, group in groups.items()}
    return {key: kept.get(key, value) for key, value in schema.items() if kept.get(key, True)}


def _without_titles(schema: Any, name: str) -> Any:
    if not isinstance(schema, Mapping):
        return schema
    leaner = dict(schema)
    if (
        "title" in schema
        and _letters(name)
        and _letters(str(schema["title"])) in (_letters(name), _letters(name) + "arguments")
    ):
        del leaner["title"]
    for key, value in leaner.items():
        if key in _SCHEMA_MAPS and isinstance(value, Mapping):
            leaner[key] = {inner: _without_titles(each, inner) for inner, each in value.items()}
        elif key in _SCHEMA_LISTS and isinstance(value, list):
            leaner[key] = [_without_titles(each, "") for each in value]
        elif key in _SCHEMAS:
            leaner[key] = _without_titles(value, "")
    return leaner


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _depends_on_dialect(node: Mapping[str, Any]) -> bool:
    has_older_forms = isinstance(node.get("items"), list) or any(
        isinstance(node.get(key), bool) for key in ("exclusiveMinimum", "exclusiveMaximum")
    )
    has_rules_beside_ref = "$ref" in node and bool(node.keys() - {"$ref", "description", "title", "default"})
    return has_older_forms or has_rules_beside_ref or any(key in node for key in _CHANGED_SINCE_DRAFT_7)


def _objects_in(node: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(node, Mapping):
        yield node
    if isinstance(node, Mapping | list):
        for child in node.values() if isinstance(node, Mapping) else node:
            yield from _objects_in(child)
