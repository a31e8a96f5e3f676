"""A study as one HTML file that runs no script and loads nothing."""

from collections import Counter
from itertools import accumulate

from tersely._extras import needs_extra
from tersely.replay import _cuts, _summary
from tersely.replay._bill import FETCH_TOKENS
from tersely.replay._chart import chart
from tersely.replay._study import Study, saved

# A browser would drop or hide these. Unicode has a picture for each.
_CONTROLS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"}


class Page:
    """Made before the work begins, so that a missing extra does not waste it."""

    def __init__(self) -> None:
        with needs_extra("replay"):
            import jinja2

        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("tersely.replay", "page"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters |= {"number": "{:,}".format, "signed": _summary.signed}
        self._template = environment.get_template("report.html")

    def render(self, study: Study) -> bytes:
        lengths = Counter(len(conversation.requests) for conversation in study.conversations)
        reaching = list(accumulate(lengths[n] for n in range(max(lengths), 0, -1)))[::-1]
        costs = [totals.cost_at for totals in study.totals]
        means = [[cost / count for cost, count in zip(each, reaching, strict=True)] for each in costs]

        def label(cost: float) -> str:
            amount = study.prices.amount(cost)
            return amount.rstrip("0").removesuffix(".") if "." in amount and cost < 0.1 else amount

        page = self._template.render(
            study=study,
            summary=_summary,
            cuts=_cuts,
            saved=saved,
            fetch_tokens=FETCH_TOKENS,
            each_request=chart(means, label),
            so_far=chart([list(accumulate(each)) for each in costs], label),
        )
        return page.translate(_CONTROLS).encode("utf-8", "replace")
