import json
import sys

from watchbill.cli.output import Styled, harmless, print_json, print_table

NASTY = "a\x1b]52;c;x\x07b\x9b2J\u202ec\rd"


def test_control_codes_never_reach_the_terminal(capsys):
    assert harmless(NASTY + "\r\n\té") == "a�]52;c;x�b�2J�c�d\n\té"
    print_json({"text": NASTY})
    printed = capsys.readouterr().out
    assert (printed.isascii(), json.loads(printed)) == (True, {"text": NASTY})


def test_a_table_lines_up_wide_characters_and_keeps_each_row_on_one_line(capsys):
    print_table(("NAME", "N"), [("日本語", "1"), (Styled("a\nb\x1b", "red"), "20")], right=["N"])
    assert capsys.readouterr().out == "NAME     N\n日本語   1\na b�    20\n"


def test_a_table_is_cut_to_the_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("NO_COLOR", "1")
    print_table(("ID", "TEXT"), [("1", "界" * 30)])
    assert capsys.readouterr().out == f"ID  TEXT\n1   {'界' * 7}…\n"
