"""States in records that nothing encloses, as the cards of a page are once only its text is left."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from tersely.content._cutting.units import IMPORTANT, Unit

_ODD_SCORE = 1.3 * IMPORTANT
_FEWEST_RECORDS = 8
_RECORD_UNITS = range(2, 13)
_MOST_STATES = 6
_MOST_FIELDS = 24  # each may take a walk over all the units
_REGULAR_SHARE = 0.8


def keep_odd_states(units: Sequence[Unit], texts: Sequence[str]) -> None:
    """Where one of their `texts` recurs at a fixed step, keep one case of each that takes its place."""
    if len(texts) - len(set(texts)) < _FEWEST_RECORDS - 1:
        return
    places: dict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        places[text].append(index)
    recurring = [same for same in places.values() if len(same) >= _FEWEST_RECORDS]
    for same in sorted(recurring, key=len)[-_MOST_FIELDS:]:
        step = Counter(later - index for index, later in pairwise(same)).most_common(1)[0][0]
        in_step = [(index, later) for index, later in pairwise(same) if (later - index) % step == 0]
        if step not in _RECORD_UNITS or len(in_step) < _REGULAR_SHARE * len(same):
            continue
        between = [odd for index, later in in_step for odd in range(index + step, later, step)]
        odd = {texts[index]: index for index in reversed(between)}
        if 0 < len(odd) < _MOST_STATES:
            for index in (same[0], *odd.values()):
                # Nothing says where its record starts, so it comes with all that may belong to it.
                units[index].needs = (
                    *range(max(0, index - step + 1), min(len(units), index + step)),
                    *units[index].needs,
                )
                units[index].score = max(units[index].score, _ODD_SCORE)
