"""Recorded conversations for `tersely replay`."""

import json

from support.histories import history, notes, orders, said


def shop(provider="openai", task="Where is my order?"):
    """Five results, and then a reply that quotes the first of them."""
    calls = [("list_orders", {"page": page}, orders(20, 100 * page)) for page in range(4)]
    messages = history(*calls, ("read_notes", {}, notes(300)), provider=provider, task=task)
    return [*messages, said(provider, "assistant", "It is ORD-10007.")]


def json_lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
