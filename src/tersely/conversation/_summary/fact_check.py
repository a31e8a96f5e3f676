"""Compare the numbers, dates, IDs and URLs of a summary with those of its source."""

import re
from collections.abc import Iterable

_URL = re.compile(r"""(?:https?://|\bwww\.)[^\s<>"'`\\)\]}|]+""")
_WORD = re.compile(r"[A-Za-z0-9_]+(?:[.:/@+,-][A-Za-z0-9_]+)*")
_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"[A-Z]{2,}(?:[_-][A-Z]{2,})+")  # an ID without a digit
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_GROUPED = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_QUANTITY = re.compile(r"([0-9][0-9.,]*)(?:-?[A-Za-z]{1,3}|-[a-z]+|/[a-z]+)?")  # 12, 12ms, 3rd, 5-day
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIME = re.compile(r"(?<![0-9:])[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?")
_LIST_NUMBER = re.compile(r"^[ \t]{0,8}[0-9]{1,2}[.)] ", re.MULTILINE)
_ESCAPE = re.compile(r"\\[nrt]")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th)?\b"
_MONTH_FIRST = re.compile(rf"\b{_MONTH} {_DAY}", re.IGNORECASE | re.ASCII)
_DAY_FIRST = re.compile(rf"\b{_DAY} (?:of )?{_MONTH}", re.IGNORECASE | re.ASCII)


def invented(summary: str, source: str) -> list[str]:
    """The numbers, dates, IDs and URLs in `summary` that `source` does not hold."""
    summary, source = _LIST_NUMBER.sub("", _plain(summary)), _plain(source)
    urls = {url.rstrip("/") for url in _urls(source)}
    urls |= {url.partition("://")[2] for url in urls}
    words = _words(source)
    known = {piece.lower() for word in words for piece in _pieces(word)}
    numbers = {_canonical(number) for word in words for number in _numbers_in(word)}
    days = {day for _, day in _days(source)} | {(int(d[5:7]), int(d[8:])) for d in _DATE.findall(source)}

    def is_known(word: str) -> bool:
        if word.lower() in known:
            return True
        if quantity := _QUANTITY.fullmatch(word):
            return _canonical(quantity[1]) in numbers
        if re.search(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])", source):  # the end of a path, say
            return True
        low, _, high = word.partition("-")  # a range such as 10-20
        return all(_NUMBER.fullmatch(end) and _canonical(end) in numbers for end in (low, high))

    found = [url for url in _urls(summary) if url.rstrip("/") not in urls]
    found += [text for text, day in _days(summary) if day not in days]
    found += [word for word in _words(_URL.sub(" ", summary)) if not is_known(word)]
    return list(dict.fromkeys(found))


def left_out(summary: str, source: str) -> list[str]:
    """The URLs and IDs in `source` that `summary` does not hold, in order."""
    summary, source = _plain(summary), _plain(source)
    kept = {*_urls(summary), *(piece for word in _words(summary) for piece in _pieces(word))}
    found = [*_urls(source), *filter(_is_identifier, _words(_URL.sub(" ", source)))]
    return [item for item in dict.fromkeys(found) if item not in kept]


def _plain(text: str) -> str:
    """Without JSON's escapes, and with the digits of every script as 0 to 9."""
    text = _ESCAPE.sub(" ", text).replace("\\/", "/")
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def _urls(text: str) -> list[str]:
    return [url.rstrip(".,;:!?*") for url in _URL.findall(text)]


def _words(text: str) -> list[str]:
    """Words with a digit, codes and e-mail addresses. A comma splits all but a number."""
    words: list[str] = []
    for word in _WORD.findall(text):
        words += [word] if "," not in word or _GROUPED.fullmatch(word) else word.split(",")
    return [word.strip("_") for word in words if "@" in word or _DIGIT.search(word) or _CODE.fullmatch(word)]


def _pieces(word: str) -> Iterable[str]:
    """What can be quoted from a word: itself, and a date or time from a timestamp."""
    times = _TIME.findall(word)
    return (word, *_DATE.findall(word), *times, *(time.rpartition(":")[0] for time in times))


def _numbers_in(word: str) -> list[str]:
    return [word, *word.split(",")] if "," in word else _NUMBER.findall(word)


def _canonical(number: str) -> str:
    whole, _, fraction = number.replace(",", "").partition(".")
    return f"{whole.lstrip('0')}.{fraction.rstrip('0')}"


def _days(text: str) -> list[tuple[str, tuple[int, int]]]:
    """Dates with a month's name, each with its month and day."""
    found = [(match[0], match[1], match[2]) for match in _MONTH_FIRST.finditer(text)]
    found += [(match[0], match[2], match[1]) for match in _DAY_FIRST.finditer(text)]
    return [(whole, (_MONTHS.index(month.lower()) + 1, int(day))) for whole, month, day in found]


def _is_identifier(word: str) -> bool:
    if word.isdigit():
        return len(word) >= 6
    is_moment = _DATE.match(word) or _TIME.match(word)
    is_amount = _QUANTITY.fullmatch(word) and len(word) < 12
    return len(word) >= 4 and not is_moment and not is_amount
