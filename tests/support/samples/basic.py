"""Made-up tool output of every kind, in any size."""

import json
import random

_WORDS = """amber basin cedar delta ember fjord grove harbor inlet jetty knoll lagoon meadow north
    orchard""".split()  # noqa: SIM905


def _phrase(rng, count):
    return " ".join(rng.choice(_WORDS) for _ in range(count))


def orders(count=60):
    rng = random.Random(1)
    return [
        {
            "id": f"ord-{1000 + n}",
            "status": "failed" if n == 41 else "paid",
            "total": round(rng.uniform(5, 90), 2),
            "currency": "EUR",
            "ship": {"depot": rng.choice(_WORDS), "country": "PT"},
            "tags": [rng.choice(_WORDS), rng.choice(_WORDS)],
        }
        for n in range(count)
    ]


def json_text(count=60):
    return json.dumps({"total_count": count, "orders": orders(count)}, indent=2)


def json_lines(count=60):
    return "".join(json.dumps(order) + "\n" for order in orders(count))


def csv_text(count=60, separator=","):
    rows = [["id", "depot", "total", "currency"]]
    rows += [[o["id"], o["ship"]["depot"], str(o["total"]), o["currency"]] for o in orders(count)]
    return "".join(separator.join(row) + "\n" for row in rows)


def log(count=200):
    lines = [
        f"2026-03-01 10:{n // 60 % 60:02}:{n % 60:02} INFO served request {7000 + n} in {n % 37 + 3} ms"
        for n in range(count)
    ]
    lines[count // 3] = "2026-03-01 10:01:06 INFO rotating the signing key"
    lines[count // 2] = "2026-03-01 10:01:40 ERROR disk /dev/sdb1 is read-only"
    return "\n".join(lines + ["retrying the connection to the broker"] * 12) + "\n"


def pytest_output(count=88):
    passed = "".join(f"tests/test_cart.py::test_case_{n} PASSED\n" for n in range(count))
    return f"""\
============================= test session starts ==============================
{passed}==================================== ERRORS ====================================
____________________ ERROR collecting tests/test_billing.py ____________________
Traceback (most recent call last):
  File "tests/test_billing.py", line 3, in <module>
    from shop.billing import refund
ImportError: cannot import name 'refund' from 'shop.billing'
========================= {count} passed, 2 errors in 4.1s ==========================
"""


def diff(count=8):
    return "".join(
        f"""\
diff --git a/src/shop/part_{n}.py b/src/shop/part_{n}.py
index 3f2a9c1..b7d4e05 100644
--- a/src/shop/part_{n}.py
+++ b/src/shop/part_{n}.py
@@ -10,5 +10,5 @@ def price_{n}(order):
     lines = order.lines_for_invoice(include_drafts=False)
     total = sum(line.amount for line in lines)
-    return total * {n}
+    return round(total * {n}, {_WORDS[n % len(_WORDS)]}_digits)
     # Rounding happens once, on the total.
     # Lines keep their exact amounts.
"""
        for n in range(count)
    )


def grep(count=12):
    rng = random.Random(2)
    return "".join(
        f"src/shop/handlers/part_{n}.py:{10 * hit + n}:"
        f"    total = {_phrase(rng, 2).replace(' ', '_')}(order)\n"
        for n in range(count)
        for hit in range(1, 5)
    )


def listing(count=80):
    return "".join(f"./src/{_WORDS[n // 10 % len(_WORDS)]}/module_{n}.py\n" for n in range(count))


def prose(count=20):
    rng = random.Random(3)
    paragraphs = [
        " ".join(f"The {_phrase(rng, 2)} lies beyond the {_phrase(rng, 3)}." for _ in range(4))
        for _ in range(count)
    ]
    paragraphs[count // 2] += " The ferry to the island is run by the port. It leaves at 06:45 daily."
    return "\n\n".join(paragraphs) + "\n"


def markdown(count=10):
    sections = [f"## Section {n}\n\n{paragraph}" for n, paragraph in enumerate(prose(count).split("\n\n"))]
    table = "| plan | price |\n|---|---|\n" + "".join(
        f"| {word} | {n}.50 |\n" for n, word in enumerate(_WORDS)
    )
    return (
        "# Guide\n\n" + "\n\n".join(sections) + f"\n## Prices\n\n{table}\n```sh\nferry book --seats 2\n```\n"
    )


def html(count=20):
    body = "".join(f'<div class="block"><p>{text}</p></div>\n' for text in prose(count).split("\n\n"))
    return f"<!DOCTYPE html>\n<html><head><script>track()</script></head>\n<body>\n{body}</body></html>\n"


def code(count=15):
    return "import math\n\n\n" + "\n\n".join(
        f"def {_WORDS[n % len(_WORDS)]}_{n}(order):\n"
        f"\ttotal = sum(line.amount for line in order.lines)\n"
        f"\treturn math.floor(total * {n})\n"
        for n in range(count)
    )


def settings(count=60):
    return "".join(
        f"{_WORDS[n % 15].upper()}_{_WORDS[n // 15 % 15].upper()}=value{n}\n" for n in range(count)
    )


def wrapped(count=60):
    return f"<returncode>0</returncode>\n<output>\n{json_text(count)}\n</output>\n"


# Each sample, by name, with the kind that it is.
SAMPLES = {
    "json": (json_text, "json"),
    "json lines": (json_lines, "json"),
    "csv": (csv_text, "csv"),
    "log": (log, "log"),
    "pytest": (pytest_output, "log"),
    "diff": (diff, "diff"),
    "grep": (grep, "grep"),
    "listing": (listing, "listing"),
    "prose": (prose, "prose"),
    "markdown": (markdown, "prose"),
    "html": (html, "html"),
    "code": (code, "code"),
    "settings": (settings, "text"),
    "wrapped": (wrapped, "mixed"),
}
