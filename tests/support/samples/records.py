"""The same orders in each notation that is read as records."""

from xml.sax.saxutils import escape, quoteattr

NAMES = ["ID", "BUYER", "STATUS", "TOTAL", "CURRENCY", "NOTE"]


def order_rows(count=60):
    def status(n):
        return "failed" if n == 41 else "pending" if n % 9 == 8 else "shipped"

    return [
        [f"ord-{1000 + n}", f"buyer{n * 7}@example.com", status(n), f"{n * 7.31:.2f}", "EUR", f"box {n}"]
        for n in range(count)
    ]


def _padded(names, rows):
    widths = [max(map(len, column)) for column in zip(names, *rows, strict=True)]
    return widths, [[c.ljust(w) for c, w in zip(row, widths, strict=True)] for row in (names, *rows)]


def markdown(names, rows):
    widths, (header, *body) = _padded(names, [[cell.replace("|", "\\|") for cell in row] for row in rows])
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["-" * w for w in widths], *body))


def psql(names, rows):
    widths, (_, *body) = _padded(names, rows)
    header = "|".join(name.center(w + 2) for name, w in zip(names, widths, strict=True))
    lines = [" " + " | ".join([*cells[:-1], row[-1]]) for cells, row in zip(body, rows, strict=True)]
    return "\n".join([header, "+".join("-" * (w + 2) for w in widths), *lines, f"({len(rows)} rows)\n\n"])


def psql_expanded(names, rows):
    width = max(map(len, names))
    return "".join(
        f"-[ RECORD {n} ]------\n" + "".join(f"{a:{width}} | {b}\n" for a, b in zip(names, row, strict=True))
        for n, row in enumerate(rows, 1)
    )


def mysql(names, rows):
    widths, lines = _padded(names, rows)
    rule = "+" + "+".join("-" * (w + 2) for w in widths) + "+"
    header, *body = (f"| {' | '.join(row)} |" for row in lines)
    return "\n".join([rule, header, rule, *body, rule, f"{len(rows)} rows in set (0.00 sec)\n"])


def aligned(names, rows):
    return "".join("   ".join(row).rstrip(" ") + "\n" for row in _padded(names, rows)[1])


def python_dicts(count=60):
    return repr([dict(zip(NAMES, row, strict=True)) | {"PAID": None} for row in order_rows(count)])


def yaml_list(count=60):
    records = (zip(NAMES, row, strict=True) for row in order_rows(count))
    return "data:\n" + "".join("- " + "  ".join(f"{k}: {v}\n" for k, v in record) for record in records)


def junit(count=80, failing=(33, 71), suites=1):
    def case(n):
        opening = f'<testcase classname="tests.test_shop" name="test_total[{n}]" time="0.00{n % 7}"'
        if n not in failing:
            return opening + " />"
        trace = "".join(f"    step_{step}(cart)\n" for step in range(12)) + f">   assert total == {n}"
        failure = f"<failure message={quoteattr(f'assert 0 == {n}')}>{escape(trace)}</failure>"
        return f"{opening}>{failure}</testcase>"

    size = count // suites
    body = "".join(
        f'<testsuite name="suite {s}" tests="{size}">{"".join(map(case, range(s * size, (s + 1) * size)))}'
        "</testsuite>"
        for s in range(suites)
    )
    return f'<?xml version="1.0" encoding="utf-8"?><testsuites>{body}</testsuites>'


DRAWINGS = [markdown, psql, psql_expanded, mysql, aligned]
SAMPLES = {
    **{
        draw.__name__: (lambda count=60, draw=draw: draw(NAMES, order_rows(count)), "table")
        for draw in DRAWINGS
    },
    "python_dicts": (python_dicts, "python-data"),
    "yaml_list": (yaml_list, "yaml"),
    "junit": (junit, "xml"),
}
