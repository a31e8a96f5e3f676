"""Reads the line forms back as a model would, from their words alone. It uses nothing of tersely."""

import re

_STARTS = re.compile(r'\[… the next (\d+) lines each start with "(.*)"\]')
_PATTERN = re.compile(r'\[… pattern (\w) is "(.*)"\]')
_SAME_LINE = re.compile(r"\[… same line (\d+) more times?\]")
_AS_ABOVE = re.compile(r'\[… same (\d+) lines as above, (?:(\d+) times over, )?from "(.*)" to "(.*)"\]')
_DEFAULTS = re.compile(
    r"\[… (?:in the next (\d+) lines, )?entries that show no "
    r'(?:mode have "(.*?)"(?:; those with no date, "(.*)")?|date have "(.*)")\]'
)
_MODE = r"[-dl][-rwx]{9} \d+ \S+ \S+ "
_DATE = r"[A-Z][a-z]{2} \d+ [\d:]{4,5} "


def read_back(text):
    lines = text.split("\n")
    for step in (_pointers, _entries, _folders, _files, _starts, _patterns, _counts):
        lines = list(step(lines))
    return "\n".join(lines)


def _pointers(lines):
    for at, line in enumerate(lines):
        if not (pointer := _AS_ABOVE.fullmatch(line)):
            yield line
            continue
        # Each quote must fit one line only, and the count must agree with them.
        (first,), (last,) = (
            [place for place, above in enumerate(lines[:at]) if _fits(quote, above.strip())]
            for quote in pointer.group(3, 4)
        )
        run = lines[first : last + 1]
        assert len(run) == int(pointer[1])
        assert not any(each.startswith("[… ") for each in run)
        yield from run * int(pointer[2] or 1)


def _fits(quote, line):
    return line.startswith(quote[:-1]) if quote.endswith("…") else line == quote


def _entries(lines):
    mode, date, last = None, None, -1
    for at, line in enumerate(lines):
        if stated := _DEFAULTS.fullmatch(line):
            mode, date, last = stated[2], stated[3] or stated[4], at + int(stated[1] or len(lines))
        elif at <= last and (entry := re.fullmatch(rf"\s*({_MODE})?(\d+K?\s)({_DATE})?(.+)", line)):
            yield f"{entry[1] or f'{mode} '}{entry[2]}{entry[3] or f'{date} '}{entry[4]}"
        else:
            yield line


def _folders(lines):
    folder = None
    for line in lines:
        if re.fullmatch(r"\S*[/\\]:", line):
            folder = line[:-1]
        elif folder and (described := re.fullmatch(r" ((?:\d+K?|\?\?|modified:)\s+)(\S+)", line)):
            yield described[1] + folder + described[2]
        elif folder and line.startswith(" "):
            yield from (folder + name for name in line.split())
        else:
            folder = None
            yield line


def _files(lines):
    path, is_near = None, False
    for line in lines:
        if re.fullmatch(r"(C:)?[^\s:]+\.[^\s:]+:", line):
            path = line[:-1]
            is_near = True
        elif not is_near and re.match(r"\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d|:", line):
            yield line
        elif path and (number := re.match(r"\d+([:-])", line)):  # however far below the heading
            yield path + number[1] + line
        elif path and re.match(r":|\(\d+,\d+\): ", line):
            yield path + line
        else:
            is_near = is_near and re.match(r"\s|\d+( |$)|--$|$", line)
            is_ended = _STARTS.fullmatch(line) or re.match(r"[^\s:]+\.[^\s:]+(:(?! \S)|-\d|\(\d)", line)
            path = None if is_ended else path
            yield line


def _patterns(lines):
    patterns = {}
    for line in lines:
        name, *values = line.split("|")
        if stated := _PATTERN.fullmatch(line):
            patterns[stated[1]] = stated[2]
        elif values and name in patterns:
            assert len(values) == patterns[name].count("{}")
            yield re.sub(r"\{\}", lambda _, values=values: values.pop(0), patterns[name])
        elif not line.startswith("[… below, a line such as"):
            yield line


def _starts(lines):
    left, start = 0, ""
    for line in lines:
        if not left and (stated := _STARTS.fullmatch(line)):
            left, start = int(stated[1]), stated[2]
        else:
            yield start + line if left else line
            left = max(0, left - 1)


def _counts(lines):
    for at, line in enumerate(lines):
        count = _SAME_LINE.fullmatch(line)
        yield from [lines[at - 1]] * int(count[1]) if count else [line]
