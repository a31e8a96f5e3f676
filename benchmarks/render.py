"""How long a render takes.

    uv run python benchmarks/render.py

Exits with 1 if a loaded prompt with no compression takes 1 ms or more.
"""

import json
import random
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from tersely import PromptKit

FILES = {
    "defaults.md": "---\nmodel: gpt-4o\nsampling: {temperature: 0.2, max_output_tokens: 800}\n---\n",
    "tone.md": "# System instructions\n\nBe warm and brief.\n",
    "support/reply.md": """---
id: support/reply
includes: [../tone.md]
context:
  inputs:
    - {name: question, max_size: 2000, non_empty: true, reject_secrets: true, deny_regex: /ignore\\s+all/i}
    - {name: account, max_size: 20000}
  history: {max_items: 6}
tools:
  - {name: find_order, description: Find an order., input_schema: {type: object, required: [id]}}
environments:
  prod: {sampling: {temperature: 0}}
---
# System instructions

Follow the refund policy.

# Prompt template

{{ account }}

{{ question }}
""",
}
WORDS = ["account", "order", "parcel", "invoice", "courier", "customer", "delay", "label", "stock", "price"]


def prose(sentences: int) -> str:
    choose = random.Random(0).choices
    said = [f"The {' '.join(choose(WORDS, k=9))}." for _ in range(sentences)]
    said[sentences // 2] = "Refunds are paid within 14 days."
    return "\n\n".join(" ".join(said[start : start + 5]) for start in range(0, sentences, 5))


def median_ms(call, repeats: int) -> float:
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def plain_renders(folder: Path) -> float:
    kit = PromptKit(folder)
    options = {
        "environment": "prod",
        "variables": {"question": "When are refunds paid?", "account": prose(100)},
        "history": [{"role": role, "content": "Hello."} for role in ("user", "assistant") * 5],
    }
    loaded = {
        provider: median_ms(partial(kit.render_prompt, "support/reply", provider=provider, **options), 2000)
        for provider in ("openai", "openai-responses", "anthropic", "gemini")
    }
    for provider, ms in loaded.items():
        print(f"loaded, no compression, {provider:17} {ms:6.3f} ms")
    fresh = median_ms(lambda: PromptKit(folder).render_prompt("support/reply", **options), 100)
    print(f"{'read from disk, openai':41} {fresh:6.3f} ms ({fresh / loaded['openai']:.0f} times loaded)")
    return max(loaded.values())


def compressed_renders() -> None:
    makers = {
        "compress": prose,
        "toon": lambda n: json.dumps(
            [{"id": i, "item": WORDS[i % 10], "paid": i % 2 == 0} for i in range(n)]
        ),
        "compact": lambda n: "".join(
            f"def f{i}(x):\n    # Step {i}.\n    return x + {i}\n\n" for i in range(n)
        ),
    }
    for modifier, make in makers.items():
        source = f"---\nid: a\nmodel: m\n---\nWhen are refunds paid?\n{{{{ x | {modifier} }}}}"
        render = partial(PromptKit().render_prompt, source=source)
        small, large = make(1000), make(10_000)
        quick, slow = (median_ms(partial(render, variables={"x": text}), 5) for text in (small, large))
        growth = f"10 times the input takes {slow / quick:.1f} times as long"
        print(f"| {modifier:8} {len(small) / 1000:3.0f} kB {quick:6.1f} ms; {growth}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for path, text in FILES.items():
            Path(name, path).parent.mkdir(exist_ok=True)
            Path(name, path).write_text(text)
        slowest = plain_renders(Path(name))
    compressed_renders()
    raise SystemExit(slowest >= 1)
