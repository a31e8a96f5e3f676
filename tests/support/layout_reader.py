"""Reads the forms that drop only layout, as a person would at a terminal. It uses nothing of tersely."""

import re


def screen(text):
    """The lines that a terminal is left showing."""
    rows = []
    for line in text.split("\n"):
        cells, column = [], 0
        for piece in re.findall(r"\x1b\[\d*[GK]|.", line):
            if piece == "\r" or (len(piece) > 1 and piece.endswith("G")):
                column = 0
            elif piece == "\b":
                column = max(0, column - 1)
            elif len(piece) > 1:
                cells = []
            else:
                cells[column : column + 1] = piece
                column += 1
        rows.append("".join(cells).rstrip())
    return rows


def paths_in_tree(text):
    """Each name with those that it stands under, whether branches or indents put it there."""
    above = []
    for line in text.splitlines():
        name = line.lstrip("│├└─┬|`- \xa0")
        column = len(line) - len(name)
        above = [*(each for each in above if each[0] < column), (column, name)]
        yield tuple(name for _, name in above)


def excerpts(text):
    """Each quoted line by its number, and what each mark stands under, with the mark's words."""
    quoted = ""
    for line in text.splitlines():
        if numbered := re.fullmatch(r"[ >]*(\d+) ([-+|]) ?(.*)", line):
            quoted = line
            yield numbered.groups()
        elif mark := re.fullmatch(r"[ |]*(\^[\^~]*) ?(.*)", line):
            yield quoted[mark.start(1) : mark.end(1)], mark[2]
        elif line.strip(" |"):
            yield line.strip()


def columns(text):
    """The fields of a linter's messages and of a diff's statistics."""
    for line in text.splitlines():
        message = re.fullmatch(r" *(\d+:\d+) +(\w+) +(.*?)(?:  +(\S+))?", line)
        change = re.fullmatch(r" (\S+) +\| +(.*)", line)
        yield found.groups() if (found := message or change) else line
