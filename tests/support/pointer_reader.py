"""Follows pointers as a model would, from their words alone, and insists that there is only one way to."""

import json
import re

from support.histories import results

POINTER = re.compile(
    r"\[… (\d+) lines?(, unnumbered,|, now numbered (\d+)-\d+,)? as last shown by (?!nobody)(\w+)\((.*?)\), "
    r'from "(.+?)"(?: to "(.+)")?\]'
)
NUMBER = re.compile(r" *\d+(\t|$)")


def squeezed(text):
    return " ".join(text.split())


def calls(messages):
    """Each call's tool and the words of its arguments, in the order of their results."""
    found = []
    for message in messages:
        asked = [call["function"] for call in message.get("tool_calls") or ()]
        asked += [message] * (message.get("type") == "function_call")
        found += [(call["name"], json.loads(call["arguments"])) for call in asked]
        blocks = message["content"] if isinstance(message.get("content"), list) else ()
        found += [(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
        asked = [part["functionCall"] for part in message.get("parts", ()) if "functionCall" in part]
        found += [(call["name"], call["args"]) for call in asked]
    return [(name, squeezed(", ".join(map(str, given.values())))) for name, given in found]


def read(messages):
    """The text of each result, with the lines in place of each pointer."""
    shown = list(zip(calls(messages), results(messages), strict=True))
    return [
        "\n".join(line for written in text.split("\n") for line in follow(written, shown[:at]))
        for at, (_, text) in enumerate(shown)
    ]


def follow(line, earlier):
    if not (pointer := POINTER.fullmatch(line)):
        return [line]
    count, renumbered, number, tool, label, *quotes = pointer.groups()
    pattern = ".*".join(map(re.escape, label.split("…")))
    fitting = [
        (words, text) for (name, words), text in earlier if name == tool and re.fullmatch(pattern, words)
    ]
    assert len({words for words, _ in fitting}) == 1, f"{label} must fit one call"
    for _, text in reversed(fitting):
        lines = text.split("\n")
        own = [squeezed(line) if not POINTER.fullmatch(line) else "" for line in lines]
        places = [[at for at, line in enumerate(own) if q.removesuffix("…") in line] for q in quotes if q]
        if all(places):
            break
    assert all(len(found) == 1 for found in places), f"each of {quotes} must fit one line"
    run = lines[places[0][0] : places[-1][0] + 1]
    assert len(run) == int(count) and not any(map(POINTER.fullmatch, run))
    if number:
        return [NUMBER.sub(rf"{n}\1", line, count=1) for n, line in enumerate(run, int(number))]
    return [NUMBER.sub("", line, count=1) for line in run] if renumbered else run
