"""Reads the table form as the manual describes it. It shares no code with the product."""

import copy
import json
import re

STRING = r'"(?:[^"\\]|\\.)*"'
OURS = r"\((?:parsed[^)]*|text before|text after|value)\)"
STEP = re.compile(rf'\[(\d+)\]|\.?(?:({STRING})|({OURS})|([^"\[\]{{}},|.:=]+))')
TITLE = re.compile(r"table of (?:the first )?(\d+) (?:further )?(rows|keyed rows|grouped rows|JSON lines)")
NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", re.A)
PARSED, BEFORE, AFTER = ("parsed",), ("text before",), ("text after",)
BREAK = "[… already incomplete"


def exactly(text):
    """Parse so that 1, 1.0, 1.00, true and "1" all differ."""
    return json.loads(text, parse_int=lambda n: ("number", n), parse_float=lambda n: ("number", n))


def read(form):
    """Return the value, and the lines after the marker if it is incomplete.

    A string that holds JSON is a dict with the key PARSED.
    """
    lines = form.split("\n")[::-1]
    value = _document(lines)
    return value, "\n".join(lines[-2::-1]) if lines else None


def says(shown, value, *, partly=False):
    """Whether what was read is `value`, or with `partly`, some of it."""
    if isinstance(shown, dict) and PARSED in shown:
        return isinstance(value, str) and _says_string(shown, value, partly)
    if type(shown) is not type(value):
        return False
    if isinstance(shown, dict):
        has_keys = shown.keys() <= value.keys() if partly else shown.keys() == value.keys()
        return has_keys and all(says(item, value[key], partly=partly) for key, item in shown.items())
    if isinstance(shown, list):
        has_items = len(shown) <= len(value) if partly else len(shown) == len(value)
        return has_items and all(says(a, b, partly=partly) for a, b in zip(shown, value, strict=False))
    return value.startswith(shown) if partly and isinstance(shown, str) else shown == value


def _says_string(shown, text, partly):
    before = shown.get(BEFORE, "")
    if not text.startswith(before):
        return False
    text, documents = text[len(before) :].lstrip(), []
    while not documents or text.startswith("\n{"):
        text = text.lstrip()
        end = json.JSONDecoder().raw_decode(text)[1]
        documents.append(exactly(text[:end]))
        text = text[end:]
    has_rest = says(shown[AFTER], text) if AFTER in shown else not text.strip()
    return has_rest and says(shown[PARSED], documents if documents[1:] else documents[0], partly=partly)


def _document(lines):
    root = {}
    while lines and lines[-1] != "end of string" and not lines[-1].startswith(BREAK):
        line = lines.pop()
        is_bare = TITLE.fullmatch(line) or line.startswith("list of the first")
        path, rest = ([], ": " + line) if is_bare else _path(line)
        label, rest = line[: -len(rest)], rest.removeprefix(": ")
        if title := TITLE.fullmatch(rest):
            value = _arranged(title[2], _table(lines, label, int(title[1])))
        elif items := re.fullmatch(r"list of the first (\d+) items", rest):
            value = [_inner(lines.pop())[0] for _ in range(int(items[1]))]
        elif fields := re.fullmatch(r"object with the first (\d+) fields", rest):
            value = _document([lines.pop() for _ in range(int(fields[1]))][::-1])
        elif re.fullmatch('"{3,}', rest):
            value = _block(lines, rest)
        elif rest.startswith("string holding JSON"):
            value = {PARSED: _document(lines)}
            if lines[-1] == "end of string":
                lines.pop()
        else:
            value = _cell(rest)[0]
        _put(root, ["root", *path], value)
    return root.get("root", {})


def _block(lines, fence):
    shown = []
    while lines[-1] != fence and not (lines[-1].startswith(BREAK) and fence not in lines):
        shown.append(lines.pop())
    if lines[-1] == fence:
        lines.pop()
    return "\n".join(shown)


def _table(lines, label, count):
    """A dict for each row: its record, its first cell, and its key, group or parent."""

    def take(start):
        return lines.pop()[len(start) :] if lines and lines[-1].startswith(start) else None

    take("order of keys: ")
    every, usual = (
        _pairs(take(start) or "{}")[0] for start in ("every row: ", "unless a row says otherwise: ")
    )
    rows = [{"fields": {}, "first": ("number", str(n + 1))} for n in range(count)]
    header, is_first = take("columns: "), True
    while header is not None:
        for row in rows:
            _row(row, header, lines.pop(), is_first)
        header, is_first = take("more columns: "), False
    while (line := take(label + "[*]")) is not None:
        path, rest = _path(line)
        for item in _table(lines, label + "[*]" + line[: -len(rest)], int(TITLE.search(rest)[1])):
            (parent,) = (row for row in rows if row["first"] == item["(parent row)"])
            parent["fields"].setdefault(tuple(path), []).append(item["record"])
    for row in rows:
        holder = {}
        for path, value in (dict(usual) | dict(every) | row["fields"]).items():
            _put(holder, ["record", *path], copy.deepcopy(value))
        row["record"] = holder.get("record", {})
    return rows


def _row(row, header, line, is_first):
    place = 0
    while header:
        special = re.match(r"#|\((?:key|group|parent row|other fields)\)", header)
        paths, header = ([], header[special.end() :]) if special else _names(header)
        if header.startswith("="):
            paths, header = _names(header[1:])
        if line and line[0] != "|":
            if special and special[0] == "(other fields)":
                pairs, line = _pairs(line)
                row["fields"] |= dict(pairs)
            else:
                value, line = _cell(line)
                if is_first and not place:
                    row["first"] = value
                row["fields"] |= dict.fromkeys(paths, value)
                row[special and special[0]] = value
        header, line, place = header[1:], line[1:], place + 1
    assert not line


def _names(header):
    path, header = _path(header)
    more, header = _names(header[1:]) if header.startswith("=") else ([], header)
    return [tuple(path), *more], header


def _arranged(noun, rows):
    if noun == "keyed rows":
        return {row["(key)"]: row["record"] for row in rows}
    if noun == "grouped rows":
        groups = dict.fromkeys(row["(group)"] for row in rows)
        return [[row["record"] for row in rows if row["(group)"] == group] for group in groups]
    return [row["record"] for row in rows]


def _path(text):
    path = []
    while step := STEP.match(text):
        index, quoted, ours, bare = step.groups()
        if ours != "(value)":
            path.append(
                int(index) if index else json.loads(quoted) if quoted else bare or (ours[1:-1].split(",")[0],)
            )
        text = text[step.end() :]
    return path, text


def _cell(text):
    if text[0] in '"[{':
        return _inner(text)
    word = text.partition("|")[0]
    return _word(word), text[len(word) :]


def _inner(text):
    if string := re.match(STRING, text):
        return json.loads(string[0]), text[string.end() :]
    if text[0] == "{":
        (pairs, text), value = _pairs(text), {}
        for path, item in pairs:
            _put(value, list(path), item)
        return value, text
    if text[0] == "[":
        items, text = [], text[1:]
        while text[0] != "]":
            item, text = _inner(text.removeprefix(","))
            items.append(item)
        return items, text[1:]
    word = re.match(r"[^,\]}]+", text)[0]
    return _word(word), text[len(word) :]


def _pairs(text):
    pairs, text = [], text[1:]
    while text[0] != "}":
        path, text = _path(text.removeprefix(","))
        if text.startswith(":{") and not text.startswith(":{}"):
            inner, text = _pairs(text[1:])
            pairs += [((*path, *rest), item) for rest, item in inner]
        else:
            item, text = _inner(text[1:])
            pairs.append((tuple(path), item))
    return pairs, text[1:]


def _word(word):
    return (
        ("number", word)
        if NUMBER.fullmatch(word)
        else {"true": True, "false": False, "null": None}.get(word, word)
    )


def _put(holder, path, value):
    step, *rest = path
    if isinstance(holder, list):
        holder += [None] * (step + 1 - len(holder))
    there = holder[step] if isinstance(holder, list) else holder.get(step)
    if rest:
        holder[step] = there if there is not None else [] if isinstance(rest[0], int) else {}
        _put(holder[step], rest, value)
    else:
        holder[step] = there | value if there else value
