"""JSON in envelopes, and JSON that a harness cut short."""

import json

from support.samples.basic import json_text, orders

NOTICES = [
    "",
    "... [output truncated]",
    "…4812 tokens truncated…",
    '\n\n[Output exceeded the limit of 30000 characters. Use "offset" to read on.]\n\n',
    "\n<response clipped>\n",
    "\n[Ausgabe gekürzt, 4812 Zeichen fehlen]\n",
]


def enveloped(text):
    return json.dumps({"content": [{"type": "text", "text": text}], "isError": False})


def orders_with_items(count=12):
    item = {"currency": "EUR", "tax": {"rate": 0.23, "included": True}, "warehouse": "Porto"}
    return [
        {"id": order["id"], "items": [{"sku": f"{tag}-{n}", **item} for tag in order["tags"] * (1 + n % 3)]}
        for n, order in enumerate(orders(count))
    ]


def truncated(count=60):
    return json_text(count)[: 150 * count] + "\n... [output truncated]\n"


SAMPLES = {
    "envelope": (lambda count=60: enveloped("Found these:\n" + json_text(count)), "json"),
    "truncated json": (truncated, "truncated-json"),
}
