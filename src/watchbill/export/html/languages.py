"""The comments, strings and keywords of each language that the page colours."""

from typing import NamedTuple


class Language(NamedTuple):
    """Patterns see text whose `<`, `>` and `&` are already entities, and hold no groups."""

    comments: str
    strings: str
    keywords: str
    markup: str = ""
    """Coloured as keywords are."""


def _quoted(mark: str, *, lines: bool = False) -> str:
    ordinary = rf"[^{mark}\\]*+" if lines else rf"[^{mark}\\\n]*+"
    # Allowing for the end of the text or line spares a second search from each later mark.
    return rf"{mark}{ordinary}(?:\\[\s\S]{ordinary})*+{mark}?"


_HASH = r"#(?<!\S#).*"
_BLOCK = r"/\*[\s\S]*?(?:\*/|\Z)"
_SLASHES = rf"//(?<!://).*|{_BLOCK}"
_DOUBLE = _quoted('"')
_SINGLE = r"'(?<!\w')[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'?"
_STRINGS = f"{_DOUBLE}|{_SINGLE}"

_PYTHON = Language(
    _HASH,
    r'"""[\s\S]*?(?:"""|\Z)|' + r"'''[\s\S]*?(?:'''|\Z)|" + _DOUBLE + "|" + _quoted("'"),
    "and as assert async await break class continue def del elif else except finally for from "
    "global if import in is lambda not or pass raise return try while with yield None True False",
)
_JAVASCRIPT = Language(
    _SLASHES,
    f"{_STRINGS}|{_quoted('`', lines=True)}",
    "as async await break case catch class const continue default delete else enum export extends "
    "false finally for from function if import in instanceof interface let new null of return "
    "static switch this throw true try type typeof undefined var void while yield",
)
_BRACES = Language(
    _SLASHES,
    rf"{_DOUBLE}|'(?:\\.|[^'\\\n])'",
    "async await bool break case catch char class const continue default defer double else enum "
    "extends false final float fn for fun func function go if impl import int interface let long "
    "loop match mod mut namespace new nil null override package private protected pub public range "
    "return self static struct switch this throw trait true try type use using val var void while",
)
_RUBY = Language(
    _HASH,
    _STRINGS,
    "begin case class def do else elsif end ensure false if module nil require rescue return self "
    "true unless when while yield",
)
_SHELL = Language(
    _HASH,
    _STRINGS,
    "",
    r"\$\{?\w+\}?|&amp;&amp;|\|\|?|(?<!\S)(?:if|then|elif|else|fi|for|while|do|done|export)(?![^\s;])",
)
_DATA = Language(_HASH, _STRINGS, "true false null", r"(?m:^[ -]*+[\w.-]++(?=:| ?=))")
_JSON = Language(_SLASHES, _DOUBLE, "true false null")
_SQL = Language(
    rf"--.*|{_BLOCK}",
    _STRINGS,
    "",
    r"\b(?i:select|from|where|join|on|group|order|by|having|limit|insert|into|values|update|set"
    r"|delete|create|alter|drop|table|index|and|or|not|null|as|with|primary|key)\b",
)
_STYLE = Language(_BLOCK, _STRINGS, "", r"@[\w-]+|(?<![\w-])[\w-]++(?=: )")
_MARKUP = Language(r"&lt;!--[\s\S]*?(?:--&gt;|\Z)", r'(?<==)"[^"\n]*"', "", r"&lt;/?[\w:-]+|/?&gt;")

LANGUAGES = {
    name: language
    for names, language in (
        ("py pyi python python3", _PYTHON),
        ("js jsx mjs cjs ts tsx mts javascript typescript", _JAVASCRIPT),
        (
            "c h cc cpp hpp c++ cs csharp dart go java kt kotlin php rs rust scala swift zig",
            _BRACES,
        ),
        ("rb ruby ex exs elixir", _RUBY),
        ("sh bash zsh shell console dockerfile makefile justfile", _SHELL),
        ("yaml yml toml ini cfg env tf", _DATA),
        ("json jsonl jsonc ipynb", _JSON),
        ("sql", _SQL),
        ("css scss less", _STYLE),
        ("html htm xml svg vue svelte", _MARKUP),
    )
    for name in names.split()
}
