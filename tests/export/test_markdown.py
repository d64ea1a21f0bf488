import re

import pyromark
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.exports import busy_session, document
from tests.support.transcripts import chain, prompt, reply

PIECES = [
    *("<script>", "<div>", "<!--", "<img src=x>", "![a](http://b/c)", "[a](javascript:b)", "![r]"),
    *("<javascript:a>", "[r]: javascript:b", "[r]", "`", "```", "~~~", "\\", "> ", "- ", "    "),
    *("\n", "\n\n", "\r", "é", "</details>", "\x1b[31m", "\x07"),
]


def test_a_session_reads_as_markdown():
    records, files = busy_session("**now**")
    written = document("md", *records, files=files).decode()
    for expected in (
        "# Title \\*\\*now\\*\\*\n",
        "## User · 2026-03-01 12:00 UTC\n\nPlease **now**",
        "```sh\necho **now**\n```",
        "```diff\n@@\n-x = 1\n+return '**now**'\n```",
        "<details><summary>Error</summary>\n\n```\nPrinted **now**\n```",
        "> > Stored **now**",
    ):
        assert expected in written


def test_code_in_a_reply_is_untouched_and_html_beside_it_becomes_text():
    written = document("md", *chain(prompt("a"), reply("b", content="`<T>` and <T>"))).decode()
    assert "`<T>` and \\<T>" in written


def test_one_message_cannot_define_anothers_link():
    records = chain(prompt("a", content="[r]: javascript:x"), reply("b", content="[r] ![r]"))
    assert not re.search("<a|<img", pyromark.html(document("md", *records).decode()))


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example("\n\n<div>\n![a](http://b/c)\n<script>")
@example("[r]\n\n[r]: javascript:b")
@example("\n```")
def test_no_text_acts_or_swallows_what_follows(words):
    records, files = busy_session(words)
    written = document("md", *records, prompt("last", "r2", "The end"), files=files).decode()
    page = pyromark.html(written)
    assert not re.search("[\x07\x1b\r]", written)
    assert not re.search('<script|<div|<!--|<img src="?[^"d]|href="javascript', page)
    assert page.count("<details>") == page.count("</details>")
    assert page.endswith("<p>The end</p>\n")
