"""Finding things in the dashboard, and checking a view with axe."""

from pathlib import Path

AXE = Path(__file__).parents[2] / "ui/node_modules/axe-core/axe.min.js"


def rows(page):
    return page.get_by_role("navigation", name="Sessions").get_by_role("link")


def row(page, title):
    return rows(page).filter(has=page.get_by_text(title, exact=True))


def selected_title(page):
    return page.get_by_role("region", name="Selected session").get_by_role("heading").first


def screen(page):
    return page.locator(".xterm-rows")


def keyboard_of_terminal(page):
    return page.get_by_label("Terminal input")


def choose(page, menu, item):
    page.get_by_role("button", name=menu).click()
    page.get_by_role("menu").get_by_text(item).click()


def set_hidden(page, hidden):
    """Headless Chromium never hides a tab, so tell the page that it did."""
    page.evaluate(
        """(value) => {
          Object.defineProperty(document, "hidden", {value, configurable: true});
          document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def accessibility_faults(page):
    """What axe finds in either theme. What a program draws in its terminal is left out."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    faults = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("axe.run({exclude: ['.xterm-rows']}).then(run => run.violations)")
        faults += [(scheme, rule["id"], node["html"]) for rule in found for node in rule["nodes"]]
    return faults


def assert_fits_a_phone(page):
    """Narrows the window to 390 pixels. Every control must then lie within it."""
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(
        """[...document.querySelectorAll("main :is(a, button, input, select, td, canvas)")]
          .every((element) => element.getBoundingClientRect().right <= innerWidth)"""
    )
