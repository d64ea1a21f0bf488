"""The browser's terminal through the daemon and tmux, on a program that logs what it is sent."""

import base64
import shlex

from playwright.sync_api import expect

from tests.support.waiting import until
from tests.ui.driving import keyboard_of_terminal, row, screen

MOUSE_AND_BRACKETED_PASTE = "\x1b[?1000h\x1b[?1006h\x1b[?2004h"


def test_the_terminal_is_a_real_one(dashboard, watchbill, tmp_path):
    page, log = dashboard, tmp_path / "input"
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    (watchbill.sandbox.config_directory / "settings.json").write_text('{"theme": "light"}')
    session = watchbill.json("new", "--title", "Peas")["id"]
    watchbill.wait_for(session, "idle")
    logger = f"stty raw -echo; exec cat >{shlex.quote(str(log))}"
    watchbill.tmux("new-window", "-t", f"={session}:", logger)
    until(log.exists)

    def pane(variable):
        return watchbill.tmux("display", "-p", "-t", f"={session}:", f"#{{{variable}}}").stdout[:-1]

    def show(text):
        with open(pane("pane_tty"), "wb") as terminal:
            terminal.write(text.encode())

    def receives(text):
        until(lambda: text.encode() in log.read_bytes(), describe=lambda: repr(log.read_bytes()))

    def clipboard_holds(text):
        until(lambda: page.evaluate("navigator.clipboard.readText()") == text)

    row(page, "Peas").click()
    expect(keyboard_of_terminal(page)).to_be_focused()
    expect(page.locator(".terminal-view")).to_have_css("background-color", "rgb(255, 255, 255)")
    show(f"{MOUSE_AND_BRACKETED_PASTE}\x1b[38;2;12;200;99mradish\x1b[m\r\n")
    show("漢字🌱\x1b[1mwide\x1b[m\r\nabcdef\x1b[1mthin\x1b[m")
    radish = screen(page).get_by_text("radish")
    expect(radish).to_have_css("color", "rgb(12, 200, 99)")
    wide, thin = (screen(page).get_by_text(word).bounding_box() for word in ("wide", "thin"))
    assert abs(wide["x"] - thin["x"]) < 2

    page.keyboard.type("é漢")
    for key in ("Escape", "Control+b", "Shift+Tab", "Alt+p", "Control+c"):
        page.keyboard.press(key)
    receives("é漢\x1b\x02\x1b[Z\x1bp\x03")

    box = radish.bounding_box()
    left, middle = box["x"] + 1, box["y"] + box["height"] / 2
    page.mouse.click(left, middle)
    receives("\x1b[<0;1;1M")
    page.mouse.wheel(0, 200)
    receives("\x1b[<65;1;1M")

    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(left + box["width"], middle)
    page.mouse.up()
    page.keyboard.up("Shift")
    page.keyboard.press("Control+c")
    clipboard_holds("radish")

    show(f"\x1b]52;c;{base64.b64encode('sown 🌱'.encode()).decode()}\x07")
    clipboard_holds("sown 🌱")

    page.evaluate("text => navigator.clipboard.writeText(text)", "one\ntwo\x1b[201~")
    page.keyboard.press("Control+v")
    receives("\x1b[200~one\rtwo[201~\x1b[201~")
    assert log.read_bytes().count(b"\x03") == 1

    columns = int(pane("pane_width"))
    page.set_viewport_size({"width": 1000, "height": 600})
    until(lambda: int(pane("pane_width")) < columns)
    expect(screen(page).locator("> div")).to_have_count(int(pane("pane_height")))
