"""Scrolling the reader through 10,000 messages, against the same scrolling through 1,000."""

import os
import time

import psutil
from playwright.sync_api import Page, sync_playwright

from bench.report import Report, percentile
from bench.scratch import scratch_watchbill
from tests.support.chromium import launch_chromium
from tests.support.past import long_conversation

FRAMES = 300
PIXELS_A_FRAME = 100

# Upward is the hard way, since blocks then take their true height above the view.
SCROLL = """async ([frames, step]) => {
  const view = document.querySelector(".reader-scroller");
  const frame = () => new Promise(requestAnimationFrame);
  const { left, top, width, height } = view.getBoundingClientRect();
  view.scrollTop = view.scrollHeight * 0.75;
  for (let count = 0; count < 30; count++) await frame();
  const gaps = [];
  let blank = 0;
  for (let last = await frame(); gaps.length < frames; ) {
    view.scrollTop -= step;
    const now = await frame();
    gaps.push(now - last);
    last = now;
    const middle = document.elementFromPoint(left + width / 2, top + height / 2);
    blank += middle.matches(".messages-spacer");
  }
  return { gaps, blank, drawn: document.querySelectorAll(".message").length };
}"""


def measure(page: Page, report: Report, address: str, messages: int) -> float:
    started = time.perf_counter()
    page.goto(address)
    page.get_by_text("Carry out step1.").wait_for()
    report.figure(f"{messages:,} messages: time to open", time.perf_counter() - started, "s")
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    run = page.evaluate(SCROLL, [FRAMES, PIXELS_A_FRAME])
    metrics = {one["name"]: one["value"] for one in tools.send("Performance.getMetrics")["metrics"]}
    tools.detach()
    work = 1000 * metrics["TaskDuration"] / FRAMES
    report.figure("  frame, median", percentile(run["gaps"], 50), "ms")
    report.figure("  frame, 95th percentile", percentile(run["gaps"], 95), "ms")
    report.figure("  main thread's CPU time a frame", work, "ms")
    report.figure("  frames with a blank view", run["blank"], at_most=0)
    report.figure("  messages in the page", run["drawn"], at_most=200)
    return work


def main() -> None:
    report = Report(f"The reader, scrolled up by {PIXELS_A_FRAME} pixels a frame")
    with scratch_watchbill() as watchbill, sync_playwright() as playwright:
        sandbox = watchbill.sandbox
        ids = {count: long_conversation(sandbox, count).id for count in (1000, 10_000)}
        watchbill.run("index")
        browser = launch_chromium(
            playwright, {"HOME": str(sandbox.home), "PATH": os.environ["PATH"]}
        )
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(watchbill.json("open")["url"])
        page.get_by_text("No sessions yet").wait_for()
        daemon = psutil.Process(watchbill.daemon_pid())
        before = daemon.memory_info().rss
        home = page.url.partition("#")[0]
        short, long = (measure(page, report, f"{home}#/history/{ids[n]}", n) for n in ids)
        report.figure("CPU time a frame, 10,000 against 1,000", long / short, "times", at_most=1.5)
        growth = (daemon.memory_info().rss - before) / 2**20
        report.figure("Growth of the daemon", growth, "MB", at_most=25)
        browser.close()
    report.finish()


if __name__ == "__main__":
    main()
