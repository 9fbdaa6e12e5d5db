"""LaTeX to Unicode, for text of which little is LaTeX.

A bibliography's `%`, `&` and `$` are as often meant literally as not, so only what is surely markup changes.
pylatexenc is asked about one command at a time, and its answers are kept.
"""

import re
from functools import cache, lru_cache
from typing import Any

_COMMAND = re.compile(
    r"""\\(?:
      (?:url|path|nolinkurl|doi)\s*+\{(?P<address>[^{}]*+)\}
    | (?:verb|path)(?P<fence>[|=+!/"])(?P<verbatim>.{0,200}?)(?P=fence)
    | (?:href|label|index|hspace|vspace|color|textcolor|noopsort|hyphenation|begin|end)\*?\s*+\{[^{}]*+\}
    | (?:kern|hskip|vskip|raise|lower)\s*+-?[\d.]++\s*+(?:em|ex|pt|mm|cm|in)\ ?
    | [dt]?frac\s*+\{(?P<above>[^{}]*+)\}\s*+\{(?P<below>[^{}]*+)\}
    | cite[pt]?\s*+\{(?P<cited>[^{}]*+)\}
    | (?P<accent>['"`^~=.]|[uvHcdbkr](?![A-Za-z]))\s*+
      (?:\{\s*+\\?(?P<braced>[^\W\d_])\s*+(?:\{\})?\}|\\(?P<dotless>[ij])(?![A-Za-z])\ ?|(?P<bare>[^\W\d_]))
    | (?P<word>backslash|[A-Za-z]++)(?P<space>\s*+)(?P<argument>(?=\{[^}]))?
    | (?P<symbol>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_MATH = re.compile(r"\$(?<!\\\$)(\$?)((?>(?:[^$\\]|\\.){1,1000}))\$\1", re.DOTALL)
_ESCAPED_MATH = re.compile(r"\{\\\$\}(.{1,200}?)\{\\\$\}")  # Mendeley escapes formulas, sign by sign.
_PRICE = re.compile(r"\s?\d[\d.,]*+\w*+(?:[-–/,;)]*+\s.*[A-Za-z]{2}.*|[-–/,;]\s?[A-Z]*)|\s.*\w\w \w\w.*", re.DOTALL)
_TIE = re.compile(r"~(?<=[\w.,:}]~)(?=\S)")
_DASH = re.compile(r"--(?:-|(?<=\S--)(?=\w)|(?<=\s--)(?=\s))")

_SYMBOLS = dict.fromkeys("-/@!()[]'\"`=.", "") | dict.fromkeys("\\,;: \n\r\t", " ")
_WORDS = {
    **dict.fromkeys(["par", "item", "newline", "thinspace", "enspace", "nobreakspace", "footnote"], " "),
    **{"slash": "/", "over": "/", "bmod": " mod", "sqrt": "√", "ne": "≠", "lt": "<", "gt": ">"},
    **{"Dash": "—", "emdash": "—", "dash": "–", "endash": "–", "hyphen": "-", "minus": "−"},
    **{"less": "<", "greater": ">", "underscore": "_", "dollar": "$", "braceleft": "{", "braceright": "}"},
    **{"bs": "\\", "backslash": "\\", "quotedbl": '"', "asciicircum": "^", "periodcentered": "·"},
    **{"pounds": "£", "copyright": "©", "S": "§", "P": "¶", "mugreek": "μ", "textbar": "|"},
    **{"TeX": "TeX", "LaTeX": "LaTeX", "LaTeXe": "LaTeX2e", "today": "today"},
}
"""Commands, some of them also with `text` in front, that pylatexenc lacks or renders otherwise."""
_SWITCH = re.compile(
    r"em|it|bf|tt|sl|sc|sf|rm|cal|Bbb|smc|ssf|(?:it|sl|sc|up)shape|(?:bf|md)series|(?:tt|sf|rm)family"
    r"|normalfont|tiny|small|(?i:large|huge|bigg?[lr]?)|(?:script|footnote|normal)size|relax|protect|left|right"
    r"|noindent|boldmath|(?:display|text|script)style|xspace|unskip|ignorespaces|nobreak|allowbreak"
    r"|emph|(?:text|math)(?:it|bf|tt|sl|sc|sf|rm|bb|cal)"
)
_LETTERS = frozenset(["i", "j", "l", "L", "o", "O", "ss", "aa", "AA", "ae", "AE", "oe", "OE"])
# Characters that are meant literally wait as Unicode noncharacters while their markup twins are removed.
_HIDE = str.maketrans("{}~-", "\ufdd0\ufdd1\ufdd2\ufdd3")
_SHOW = {"\ufdd0": "{", "\ufdd1": "}", "\ufdd2": "~", "\ufdd3": "-"}


def to_unicode(text: str) -> str:
    if "$" in text:
        text = _without_dollars(text)
    has_commands = "\\" in text
    if has_commands:
        text = _COMMAND.sub(_replacement, text)
    if "~" in text:
        text = _TIE.sub(" ", text)
    if "-" in text and "--" in text:
        text = _DASH.sub(lambda dash: "—" if len(dash[0]) == 3 else "–", text)
    if "{" in text or "}" in text:
        text = text.replace("{", "").replace("}", "")
    if "`" in text and "``" in text:
        text = text.replace("``", "“").replace("''", "”")
    if has_commands and not text.isascii():
        for hidden, shown in _SHOW.items():
            text = text.replace(hidden, shown)
    return text


def _without_dollars(text: str) -> str:
    """Drop the dollar signs around formulas, and keep those of prices."""
    text = _ESCAPED_MATH.sub(_unescaped_math, text)
    pieces, done, position = [], 0, 0
    while match := _MATH.search(text, position):
        formula = match[2]
        if not re.search(r"\\[A-Za-z]|[_^=]", formula) and _PRICE.fullmatch(formula):
            position = match.start() + 1
            continue
        pieces += [text[done : match.start()], "{}", formula, "{}"]
        done = position = match.end()
    return "".join([*pieces, text[done:]])


def _unescaped_math(match: re.Match[str]) -> str:
    formula = re.sub(r"\{\\([_{}])\}", r"\1", match[1]).replace("\\^{}", "^")
    return "$" + re.sub(r"\$\\backslash\$|\\backslash", r"\\", formula) + "$"


def _replacement(match: re.Match[str]) -> str:
    if symbol := match["symbol"]:
        return _SYMBOLS.get(symbol, symbol).translate(_HIDE)
    if accent := match["accent"]:
        return _convert(f"\\{accent}{{{match['braced'] or match['dotless'] or match['bare']}}}")
    if word := match["word"]:
        return _word(word, bool(match["space"]), match["argument"] is not None)
    if match["above"] is not None:
        parts = (to_unicode(match[name]) for name in ("above", "below"))
        return "/".join(part if part.isalnum() else f"({part})" for part in parts)
    if match["cited"]:
        return f"[{match['cited']}]"
    return re.sub(r"\\(?=[_%&#$])", "", match["address"] or match["verbatim"] or "").translate(_HIDE)


@lru_cache(maxsize=1 << 12)
def _word(name: str, spaced: bool, has_argument: bool) -> str:
    """A command that is unknown leaves its argument (`\\acro{PDF}`) or, with none, its name (`\\BibTeX`)."""
    if _SWITCH.fullmatch(name):
        return ""
    short = name.removeprefix("text")
    text = _WORDS.get(short) or _WORDS.get(name) or _symbol(name) or _symbol(short)
    if not text:
        if has_argument and (not spaced or name.islower()):
            return ""
        text = name
    return text.translate(_HIDE) + (" " if spaced and name not in _LETTERS and name != "slash" else "")


def _symbol(name: str) -> str:
    """What a command stands for by itself: a sign or a word, and not the frame for an argument."""
    text = _convert(f"\\{name}{{}}") if name else ""
    return text if len(text) == 1 or text.isalnum() else " " if text.isspace() else ""


@lru_cache(maxsize=1 << 12)
def _convert(fragment: str) -> str:
    try:
        return str(_converter().latex_to_text(fragment))
    except Exception:  # pylatexenc fails in many ways on a command that lacks some of its arguments.
        return ""


@cache
def _converter() -> Any:
    import logging

    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.ERROR)
    return LatexNodes2Text()
