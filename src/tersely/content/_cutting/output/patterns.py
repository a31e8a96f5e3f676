"""Groups lines by their pattern and state. One example of each stands for the rest."""

from collections import Counter, defaultdict

from tersely.content._cutting.output.fields import by_state, is_bad_code, is_odd, outliers, status_codes
from tersely.content._cutting.output.line_types import FAILURES, LineType, verdict_of
from tersely.content._cutting.output.output import Output
from tersely.content._cutting.tally import count_by
from tersely.content._cutting.units import AHEAD_OF_PASSAGES, DETAIL, IMPORTANT, ON_REQUEST, USEFUL, Tally
from tersely.content._patterns.templates import Template, merge_variants
from tersely.content._patterns.timestamps import is_timed

_RARE = 0.85  # the score of a line that has no like; that of a common pattern's example falls to USEFUL
_BY_TYPE = {
    **dict.fromkeys(FAILURES, DETAIL),
    LineType.TROUBLE: IMPORTANT,
    LineType.WARNING: 0.95,
    LineType.PASSED: 0.9,  # it carries the count of them all
    **dict.fromkeys((LineType.FRAME, LineType.EXCERPT, LineType.ADVICE), 0.3),
}
_REPEAT = 0.1  # the share that is left to one more line of a pattern
_VARIANT = 0.88  # and to each further wording of a rare pattern or a failure
_NOTHING_NEW = 0.8  # and to a pattern whose words have all been seen
_NEW_WORDS = 2
_MOST_VARIANTS = 10
_MAIN_SHARE, _FEWEST_IN_MAIN = 0.25, 20  # a pattern with so many of the lines is what the text is about
_FEWEST_CODED, _MOST_CODES = 20, 20


def score_patterns(output: Output, *, are_asked_for: bool) -> None:
    """In a run that says how it ended, patterns are not asked for, and only the main ones show."""
    seen: dict[bool, set[str]] = defaultdict(set)
    codes: dict[int, tuple[str, str]] = {}
    for unit in () if are_asked_for else output.units:
        unit.score = ON_REQUEST
    for indexes in _by_template(output):
        line_type, words = output.types[indexes[0]], set(output.templates[indexes[0]])
        is_main = len(indexes) >= max(_FEWEST_IN_MAIN, _MAIN_SHARE * len(output.lines))
        if not are_asked_for and not (is_main and line_type not in (LineType.FRAME, LineType.WARNING)):
            for index in indexes:
                output.units[index].pattern = indexes[0]
            continue
        known = seen[line_type in FAILURES]
        novelty = _NOTHING_NEW + (1 - _NOTHING_NEW) * min(1, len(words - known) / _NEW_WORDS)
        known |= words
        score = _BY_TYPE.get(line_type) or USEFUL + (_RARE - USEFUL) * min(1, 2 / len(indexes))
        score *= novelty if words or is_timed(output.lines[indexes[0]]) else 0.0
        if line_type in (LineType.FRAME, LineType.EXCERPT, LineType.STARTED, LineType.PASSED):
            _score_group(output, indexes, score if are_asked_for or not output.has_failed else ON_REQUEST)
            continue
        codes |= (own_codes := status_codes(indexes, output.lines))
        groups = by_state(indexes, output.lines, own_codes)
        for group in groups:
            is_bad = group[0] in codes and is_bad_code(codes[group[0]][1])
            is_news = is_bad or (is_main and len(groups) > 1)
            least = AHEAD_OF_PASSAGES if is_news else IMPORTANT * novelty * is_odd(len(group), len(indexes))
            _score_group(output, group, max(score, least), repeats=are_asked_for)
            if is_bad or line_type in FAILURES:
                _show_in_each_section(output, group)
        if is_main:
            for index in outliers(indexes, output.lines):
                output.lift(index, AHEAD_OF_PASSAGES)
    _count_codes(output, codes)


def _by_template(output: Output) -> list[list[int]]:
    merged = merge_variants(output.templates)
    members: dict[tuple[LineType, Template], list[int]] = defaultdict(list)
    for index, (line_type, template) in enumerate(zip(output.types, output.templates, strict=True)):
        if line_type is LineType.PASSED:
            template = (verdict_of(output.lines[index]),)
        elif line_type not in FAILURES:  # failures that differ by a word are different failures
            template = merged.get(template, template)
        members[line_type, template].append(index)
    return list(members.values())


def _score_group(output: Output, group: list[int], score: float, *, repeats: bool = True) -> None:
    """A later line of a pattern matters where it differs, and the pattern is rare or a failure."""
    example, line_type = group[0], output.types[group[0]]
    is_failure = line_type in (*FAILURES, LineType.TROUBLE)
    is_entry = line_type is not LineType.EXCEPTION and is_timed(
        output.lines[example]
    )  # it differs by its time
    has_variants = not is_entry and len(group) <= (_MOST_VARIANTS if is_failure else 2)
    variants: set[str] = set()
    for index in group:
        unit = output.units[index]
        unit.pattern = example
        output.pattern_sizes[example] += unit.count
        if line_type is LineType.STARTED or _is_only_a_heading(output, index):
            unit.score = ON_REQUEST
        elif index == example or (has_variants and output.lines[index] not in variants):
            unit.score = score * _VARIANT ** len(variants)
            variants.add(output.lines[index])
        else:
            unit.score = score * _REPEAT if repeats and line_type is not LineType.PASSED else ON_REQUEST


def _show_in_each_section(output: Output, group: list[int]) -> None:
    """Or else a failure on several hosts would read as one host's."""
    firsts = {output.outline.sections[index]: index for index in reversed(group)}
    for index in firsts.values():
        if not output.indent(index):  # an indented line is part of a report
            output.lift(index, AHEAD_OF_PASSAGES)


def _is_only_a_heading(output: Output, index: int) -> bool:
    """The first row of a grid may be a header, or may be what the grid has to say."""
    is_heading = index in output.outline.headings and output.types[index] is LineType.OTHER
    return is_heading and output.lines[index][0] not in "|│┃"


def _count_codes(output: Output, codes: dict[int, tuple[str, str]]) -> None:
    """One line of each code stays. If a code is spread over patterns, no example's count is its own."""
    for name, count in Counter(name for name, _ in codes.values()).items():
        indexes = sorted(index for index, code in codes.items() if code[0] == name)
        values = [codes[index][1] for index in indexes]
        firsts = dict(zip(values[::-1], indexes[::-1], strict=True))
        if len(firsts) > 1:
            for index in firsts.values():
                output.lift(output.units[index].pattern, AHEAD_OF_PASSAGES + 0.1)
        patterns = {output.units[index].pattern for index in indexes}
        are_single = all(output.units[index].count == 1 for index in indexes)
        if count >= _FEWEST_CODED and are_single and 1 < len(firsts) < min(len(patterns), _MOST_CODES):
            tally = Tally(name, "such line", counts_all=True, score=AHEAD_OF_PASSAGES)
            count_by((output.units[index] for index in indexes), tally, values)
