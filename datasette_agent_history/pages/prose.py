"""A transcript's text as HTML. It is untrusted: no tag of its own survives, and it loads nothing."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token
from markupsafe import Markup, escape

_WEB_LINK = re.compile(r"https?://|mailto:", re.I)
_GAP_WORDS = {
    "*": "…",
    "N": "number",
    "PATH": "path",
    "URL": "address",
    "ID": "id",
    "HASH": "hash",
    "TEXT": "text",
}
_GAP = re.compile(f"<({'|'.join(map(re.escape, _GAP_WORDS))})>")
# Most messages are one line whose only markup is code, and the parser takes a hundred times as long over them.
_CODE = re.compile(r"`([^`]+)`")
_PLAIN_LINE = re.compile(
    r"[^\W\d_](?:[^\s\0`*_~\[<&\\]++| |(?<=[^\W_])_++(?=[^\W_])|`[^\s\0`][^\n\r\0`]*+`(?!`))*+"
)
_LONGEST_HIGHLIGHTED = 6000
_LONGEST_RENDERED = 50_000  # The parser takes seconds over much more.
_DIFF_MARKUP = {
    "+": "<ins>{}\n</ins>",
    "-": "<del>{}\n</del>",
    "@": '<span class="hunk">{}\n</span>',
    "file": '<span class="file">{}\n</span>',
}


@lru_cache(maxsize=200)
def _lexer(language: str) -> Any:
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Asking for an unknown name would have Pygments search every installed package.
    known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language, stripnl=False) if known else None


def _highlighted(code: str, language: str, attributes: str) -> str:
    if len(code) > _LONGEST_HIGHLIGHTED or not language or not (lexer := _lexer(language.lower()[:30])):
        return ""
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter

    html: str = highlight(code, lexer, _formatter(HtmlFormatter))
    # Names, punctuation and space have no colour, and are most of the markup.
    return re.sub(r'<span class="(?:n|nx|p|w|o)">([^<]*)</span>', r"\1", html)


@cache
def _formatter(kind: Any) -> Any:
    return kind(nowrap=True)


def _link(renderer: Any, tokens: Sequence[Token], index: int, *_: object) -> str:
    address = str(tokens[index].attrs.get("href", ""))
    # Agents link to files on their own machine, which here would be addresses on this server.
    template = '<a href="{}" rel="noreferrer nofollow">' if _WEB_LINK.match(address) else '<a title="{}">'
    return Markup(template).format(address)


def _cell(renderer: Any, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Our content security policy allows no style attribute."""
    token = tokens[index]
    return f'<{token.tag} class="n">' if "right" in str(token.attrs.get("style", "")) else f"<{token.tag}>"


def _strong(renderer: Any, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Agents write bold with stars. Between underscores is a name such as __init__.py."""
    token = tokens[index]
    return token.markup if token.markup == "__" else "<strong>" if token.nesting > 0 else "</strong>"


@cache
def _parser(breaks: bool) -> MarkdownIt:
    options = {"html": False, "breaks": breaks, "highlight": _highlighted, "maxNesting": 60}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.disable(["image", "reference"])
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("strong_open", _strong)
    parser.add_render_rule("strong_close", _strong)
    parser.add_render_rule("th_open", _cell)
    parser.add_render_rule("td_open", _cell)
    parser.add_render_rule("table_open", lambda *_: '<table tabindex="0">')
    # A message's headings are no part of the page's own outline.
    parser.add_render_rule("heading_open", lambda *_: '<p class="head">')
    parser.add_render_rule("heading_close", lambda *_: "</p>")
    return parser


def markdown(text: str | None, breaks: bool = False) -> Markup:
    text = text or ""
    if len(text) <= _LONGEST_RENDERED and _PLAIN_LINE.fullmatch(text):
        return Markup("<p>" + _CODE.sub(r"<code>\1</code>", escapeHtml(text.rstrip(" "))) + "</p>\n")
    html = _parser(breaks).render(text) if len(text) <= _LONGEST_RENDERED else None
    return Markup("<pre>{}</pre>").format(text) if html is None or _is_swollen(html, text) else Markup(html)


def _is_swollen(html: str, text: str) -> bool:
    """A table of short rows, say, can make a megabyte of markup from a few lines."""
    return len(html) > max(30_000, 5 * len(text))


def clip(text: str | None, characters: int) -> str:
    """The start of a label. Fewer characters are kept of text that takes many bytes as HTML."""
    return _clipped((text or "")[: characters + 1], characters)


@lru_cache(maxsize=1000, typed=True)  # Each page of a long session lists the same prompts.
def _clipped(start: str, characters: int) -> str:
    kept = start[:characters]
    while len(escape(kept).encode()) > 1.5 * characters:
        kept = kept[: len(kept) * 7 // 8]
    return f"{kept}…" if len(kept) < len(start) else kept


def diff(text: str) -> Markup:
    lines = []
    source = text.split("\n")
    for before, line, following in zip(["", *source], source, [*source[1:], ""], strict=False):
        if line.startswith("--- ") and following == f"+++ {line[4:]}":
            continue
        is_name = line.startswith("+++ ") and before == f"--- {line[4:]}"
        kind = "file" if is_name else line[:1]
        shown = escape(line[4:] if is_name else line)
        lines.append(_DIFF_MARKUP.get(kind, "{}\n").format(shown))
    html = "".join(lines)
    return escape(text) if _is_swollen(html, text) else Markup(html)


def end_of(path: str, longest: int) -> str:
    """Paths begin alike, so a long one is cut at its start."""
    if len(path) <= longest:
        return path
    return "…" + re.sub(r"^[^/\\]*(?=[/\\])", "", path[-longest:])


def with_gaps(template: str) -> Markup:
    """An error's template, with a word in place of each mark for a part that varies."""
    parts = _GAP.split(template)
    gap = Markup('<var title="This part varies">{}</var>')
    return Markup().join(gap.format(_GAP_WORDS[part]) if n % 2 else part for n, part in enumerate(parts))
