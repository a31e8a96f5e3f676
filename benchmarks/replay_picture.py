"""Draws docs/replay.png: the top of the report on model-written recordings. Needs chromium.

uv run python benchmarks/replay_picture.py
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from support.histories import history, notes, orders, said  # noqa: E402


def support_case(number):
    """An agent pages through orders, reads a policy and a test log, and names an order that it saw early."""
    log = (ROOT / "examples/pytest.log").read_text()
    calls = []
    for page in range(4):
        calls += [
            ("list_orders", {"page": page}, orders(15 + 5 * number, 100 * page)),
            ("search_policy", {"page": page}, notes(40, f"region {page}")),
            ("run_checks", {}, log) if page % 2 else ("get_customer", {"page": page}, notes(6, f"id {page}")),
        ]
    messages = history(*calls, task=f"Why was refund {number} refused?")
    reply = said("openai", "assistant", "It belongs to ORD-10007.")
    return {"system": notes(250, "the shop"), "messages": [*messages, reply]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        keys = [f"--strategy={key}" for key in ("stable", "stable-store", "keep-last")]
        command = [sys.executable, "-m", "tersely", "replay", "--input-price=3", "--html", report, *keys]
        subprocess.run(command, input=json.dumps([*map(support_case, range(4))]), text=True, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 960, "height": 600}, offline=True)
        page.goto(report.as_uri())
        page.evaluate("document.querySelector('.notes').remove()")  # too small to read in a picture
        charts = page.locator("#requests").bounding_box()
        clip = {"x": 0, "y": 0, "width": 960, "height": charts["y"] + charts["height"] + 16}
        page.screenshot(path=ROOT / "docs/replay.png", clip=clip, full_page=True)
