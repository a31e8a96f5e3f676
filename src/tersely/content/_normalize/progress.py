"""Progress frames that a terminal would have overwritten.

CR also ends the lines of some files. So a frame goes only if the next one is plainly its later state,
and only if it says nothing of its own.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, zip_longest

from tersely.content._patterns.failures import TROUBLE

_RETURN = re.compile(r"(?:\r|\x1b\[[01]?G|\x08)++")
_NUMBER = re.compile(r"[0-9]{1,18}(?:\.[0-9]{1,9})?")
_MEASURE = re.compile(
    r"(?<![\d./])(\d{1,9}(?:\.\d{1,9})?) ?(?:%|(?:[kKMG]i?B?)? ?(?:/| of ) ?\d{1,12}+(?![/\d]))"
    r"|^ *(\d{1,3}) +\d[\d.]{0,9}[kMGT]?(?: +\d[\d.]{0,9}[kMGT]?){6} "  # a meter of bare figures, as curl's
)
_FIGURES = re.compile(r"[\d?][\d.]*+ ?(?:[kKMG]i?B?|B|bytes|it|[hms])?(?:/s|/it)?")
_LABEL = re.compile(r"[\W_]*([^\W\d_]*)")
_FIELDS = re.compile(r"\t|[,;](?! |\d{3}\b)")
_DRAWING = re.compile(r"[\s|/\\#=>.*\u2500-\u25ff\u2800-\u28ff-]+")
# A figure with its unit or rate; or else a word, a name or a sign such as a cross.
_TERM = re.compile(
    r"[\d?][\d.]*+(?:e[-+]?\d++)?(?: ?(?:[kKMGT]?i?B|[kKMGThm]|bytes|[muµ]?s)(?![A-Za-z]))?(?:/[a-z]++)?"
    r"|\w*+/s\b|(?i:eta)\b"
    r"|(\w++(?:[-./\\@]++\w++)*+(?:=(?=\d))?|!|[^\x00-\x7f\s\u2500-\u25ff\u2800-\u28ff])"
)
_FILE = re.compile(r"[/\\]|\.[a-z]\w{0,3}$")
_TROUBLE = re.compile(TROUBLE)
_FEWEST_ITEMS = 6  # in one place, none of which comes back. Fewer could be states.
_LONGEST_FRAME = 1000


def last_frames(text: str) -> str:
    """Leave only the last state of each progress display, on a line of its own."""
    if "\r" not in text and "\x08" not in text and "\x1b[" not in text:
        return text
    lines = text.split("\n")
    return "\n".join(_settled(line, is_ended=at < len(lines)) for at, line in enumerate(lines, 1))


def _settled(line: str, *, is_ended: bool) -> str:
    if not _RETURN.search(line):
        return line
    frames = [frame for frame in _RETURN.split(line) if frame.strip()]
    displays = [frames[:1]]
    for frame, later in pairwise(frames):
        if not _is_earlier(frame, later, is_ended):
            displays.append([])
        displays[-1].append(later)
    kept = [frame.rstrip(" ") for display in displays for frame in _telling(display)]
    return "\n".join(kept) if len(kept) < len(frames) else line


def _telling(display: list[str]) -> Iterator[str]:
    """Each frame with words beyond the display's own, and the last of each run of the others."""
    if len(display) > 1:
        said = _without_items([list(filter(None, _TERM.findall(frame))) for frame in display])
        counts = Counter(said[:-1])
        # Words that come and go are messages, even if most frames have them.
        usual = min(said[said.index(counts.most_common(1)[0][0]) : -1], key=lambda w: (len(w), -counts[w]))
        for (frame, later), (words, later_words) in zip(pairwise(display), pairwise(said), strict=True):
            is_routine = words == later_words and (words == usual or _renames_counters(words, usual))
            if not (is_routine or later.startswith(frame.rstrip(" "))):
                yield frame
    yield from display[-1:]


def _renames_counters(words: tuple[str, ...], usual: tuple[str, ...]) -> bool:
    """A counter, as in `left=7`, may take another name in a later phase."""
    return all(a == b or a[-1:] == b[-1:] == "=" for a, b in zip_longest(words, usual, fillvalue=" "))


def _without_items(frames: list[list[str]]) -> list[tuple[str, ...]]:
    """Blank out what is being worked on, except where it is in trouble."""
    ((length, _),) = Counter(map(len, frames)).most_common(1)
    columns = zip(*(words for words in frames if len(words) == length), strict=True)
    runs = ([word for word, _ in groupby(column)] for column in columns)
    places = {at for at, run in enumerate(runs) if len(set(run)) == len(run) >= _FEWEST_ITEMS}
    said = []
    for words in frames:
        own = places if len(words) == length else ()
        rest = ["" if at in own or _FILE.search(word) else word for at, word in enumerate(words)]
        said.append(tuple(words if _TROUBLE.search(" ".join(rest)) else rest))
    return said


def _label(frame: str) -> str:
    """The word that it starts with, if it starts with no number."""
    return found[1] if (found := _LABEL.match(frame)) else ""


def _words(frame: str, measure: re.Match[str]) -> tuple[str, str]:
    """What is the same in all frames of a display, and differs between the lines of a file."""
    before, after = frame[: measure.start()], _FIGURES.sub("", frame[measure.end() :])
    return _DRAWING.sub("", before), "".join(filter(str.isalpha, after))


def _is_earlier(frame: str, later: str, is_ended: bool) -> bool:
    if max(len(frame), len(later)) > _LONGEST_FRAME or _FIELDS.search(frame) or "\t" in later:
        return False
    done, now_done = _MEASURE.search(frame), _MEASURE.search(later)
    if done and now_done:
        is_alike = (
            _label(frame) == _label(later) if is_ended else _words(frame, done) == _words(later, now_done)
        )
        return is_alike and float(done[1] or done[2]) <= float(now_done[1] or now_done[2])
    # A spinner or a counter. Only the LF after the last frame tells it from a file's lines.
    words, later_words = (_DRAWING.sub("", _NUMBER.sub("0", each)) for each in (frame, later))
    if not is_ended or words != later_words or words.isdigit():
        return False
    numbers = zip(_NUMBER.findall(frame), _NUMBER.findall(later), strict=False)
    changes = [float(new) - float(old) for old, new in numbers if old != new]
    return len(changes) <= 1 and sum(changes) >= 0
