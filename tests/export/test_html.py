import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from tests.support.exports import busy_session, document
from tests.support.transcripts import call, chain, prompt, reply, result
from watchbill.export.html.code import code_block
from watchbill.export.html.languages import LANGUAGES

REMOTE = "http://127.0.0.1:9/remote"
HOSTILE = (
    "\"'></title></code></pre><script>window.ran = 1</script>"
    f'<img src="{REMOTE}.png" onerror="window.ran = 1"><iframe src="{REMOTE}"></iframe>'
    f"<style>@import '{REMOTE}.css';</style><a href=\"javascript:window.ran = 1\">raw</a>\n\n"
    "[one](javascript:window.ran=1) [two](JaVa&#x53;cript:window.ran=1) <javascript:window.ran=1> "
    f"[three](data:text/html,x) ![picture]({REMOTE}.png) "
    f'[four](<{REMOTE}" onmouseover="window.ran=1>)\n\n'
    '```"><script>window.ran=1</script>\n<script>window.ran = 1</script>\n```\n'
)


def show(page, tmp_path, content):
    (tmp_path / "page.html").write_bytes(content)
    page.goto((tmp_path / "page.html").as_uri())


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


@pytest.mark.parametrize("with_policy", [True, False])
def test_hostile_text_does_nothing(page, tmp_path, with_policy):
    records, files = busy_session(HOSTILE)
    sources = [
        {"type": "url", "url": f"{REMOTE}.png"},
        {"type": "base64", "media_type": "image/svg+xml", "data": "PHN2Zy8+"},
        {"type": "base64", "media_type": "image/png", "data": '" onerror="window.ran=1'},
        {"type": "base64", "media_type": HOSTILE, "data": "AAAA"},
    ]
    images = [{"type": "image", "source": source} for source in sources]
    records += [
        prompt("x", "r2", images, gitBranch=HOSTILE),
        call("y", "x", "t9", HOSTILE, {"file_path": HOSTILE}, model=HOSTILE),
        result("z", "y", "t9", [*images, {"type": "text", "text": f"1\t{HOSTILE}"}]),
    ]
    content = document("html", *records, files=files)
    if not with_policy:
        content, removed = re.subn(b'<meta http-equiv="Content-Security-Policy".*', b"", content)
        assert removed == 1
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(page, tmp_path, content)
    unfold(page)
    page.wait_for_load_state("networkidle")

    assert page.evaluate("window.ran") is None
    assert requests == [page.url]
    assert page.locator("script, iframe, body style, svg, object, form").count() == 0
    attributes = page.evaluate(
        "[...document.querySelectorAll('*')].flatMap(e => e.getAttributeNames())"
    )
    assert [name for name in attributes if name.startswith("on")] == []
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    assert {link.startswith(("#", REMOTE)) for link in links} == {True}
    assert page.locator("img").count() == 1
    expect(page.locator(".prompt").first).to_contain_text("<script>window.ran = 1</script>")


def test_the_page_shows_code_diffs_folds_images_and_subagents(page, tmp_path):
    records, files = busy_session("wide" * 60)
    show(page, tmp_path, document("html", *records, files=files))
    assert page.evaluate("document.images[0].naturalWidth") == 1
    expect(page.locator(".prose .k").first).to_have_text("def")
    expect(page.locator(".diff del")).to_be_visible()
    expect(page.locator(".diff del")).to_have_text("x = 1")
    expect(page.locator("summary", has_text="Edit").locator("span")).to_have_text("a.py")

    expect(page.get_by_text("Printed")).to_be_hidden()
    page.locator(".failed > summary").click()
    expect(page.get_by_text("Printed")).to_be_visible()
    page.locator("nav a", has_text="Queued").click()
    expect(page.locator(":target")).to_contain_text("Queued")

    unfold(page)
    expect(page.locator(".agent .agent .result")).to_contain_text("Stored")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light


def test_a_listing_keeps_its_numbers_apart_and_loses_its_colour_codes():
    read = call("b", None, "t", "Read", {"file_path": "/a.py"})
    output = result("c", None, "t", "     9→if x:\n    10→  pass\n\n\x1b[31mnote\x1b[0m")
    written = document("html", *chain(prompt("a"), read, output, reply("d"))).decode()
    assert '>9\n10</pre><pre><code><span class="k">if</span> x:' in written
    assert "<code>note</code>" in written


@given(st.sampled_from(sorted(LANGUAGES)), st.text("<>&\"'`\\/*#-!$|;=: \n1a", max_size=30))
def test_colouring_changes_no_character(language, source):
    pieces = re.split(r'</?(?:span|pre|code)(?: class="\w")?>', code_block(source, language))
    assert "".join(map(html.unescape, pieces)) == source.rstrip()
    assert "<" not in "".join(pieces)
