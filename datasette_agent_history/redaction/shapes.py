"""What secrets and identities look like. The patterns are RE2's, over bytes; group 1, if any, is the value."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from . import columns, judging
from .words import NOBODY

Span = tuple[int, int]
IDENTITY_KINDS = ("email", "user", "host")


def _first_group(match: Any) -> Span | None:
    for number in range(1, match.re.groups + 1):
        start, end = match.span(number)
        if start >= 0:
            return start, end
    return match.start(), match.end()


class Shape(NamedTuple):
    kind: str
    pattern: str
    value_in: Callable[[Any], Span | None] = _first_group
    leads_to: Callable[[bytes, int, int], Iterable[Span]] | None = None
    """Where the values are, if what matched only points to them."""


def _where(test: Callable[[bytes], object]) -> Callable[[Any], Span | None]:
    def value_in(match: Any) -> Span | None:
        span = _first_group(match)
        return span if span and test(match.string[span[0] : span[1]]) else None

    return value_in


def _assigned(match: Any) -> Span | None:
    group = next(number for number in range(3, match.re.groups + 1) if match.start(number) >= 0)
    (start, end), text = match.span(group), match.string
    quoted = group < match.re.groups
    if not quoted:
        # In a query or connection string the next pair is not part of this one, and nor is closing punctuation.
        following_pair = re.search(rb"[&;,][\w .-]+=|</", text[start:end])
        end = start + len(
            text[start : start + following_pair.start() if following_pair else end].rstrip(b",;)}].:")
        )
    name, operator, value = match.group(1).lstrip(b"-"), match.group(2), text[start:end]
    before = text[max(match.start(1) - 4, 0) : match.start(1)]
    if before.endswith(b"\\") and name[:1] in b"nt":
        name = name[1:]
    if name == b"PASS" and operator.startswith(b":") and (before == b"--- " or judging.names_a_test(value)):
        return None
    if match.group(1).startswith(b"--") or not operator.strip() or b"value" in operator.lower():
        if not quoted and not operator.strip(b" ") and judging.is_about_a_flag(name, value):
            return None
        if not quoted and (value[:1] == b"-" or re.fullmatch(rb"[A-Z_]+", value)):
            return None  # The next flag, or the name that a help text gives the value.
        name, operator = name.upper().replace(b"-", b"_"), b"="
    if not judging.is_assigned_secret(name, operator, value, quoted, text[end : end + 2]):
        return None
    # A name in capitals is a line of an environment, whose value may end in punctuation too.
    is_whole_line = not quoted and name.isupper() and operator == b"=" and not before.strip(b" ")[-1:].strip()
    if is_whole_line and not following_pair and text[match.end() : match.end() + 1] in b"\r\n":
        end = start + len(match.group(group).rstrip(b",;."))
    return start, end


def _paired(match: Any) -> Span | None:
    return match.span(2) if judging.is_listed_secret(*match.groups()) else None


def _named_after(match: Any) -> Span | None:
    """The two must open or close an entry, or else the name may be that of the next value."""
    (start, end), text = match.span(), match.string
    opens = re.search(rb"""(?:[{(]\s*|- )["']?$""", text[max(start - 40, 0) : start])
    closes = re.match(rb"""["']?\s*(?:[}/>)]|$)""", text[match.end(2) : end + 40])
    return (
        match.span(1)
        if (opens or closes) and judging.is_listed_secret(match.group(2), match.group(1))
        else None
    )


def _authorization(match: Any) -> Span | None:
    value, is_called = match.group(1), match.string[match.end() : match.end() + 1] == b"("
    is_name = re.fullmatch(rb"[A-Za-z][a-z]{1,14}|[a-z_.]+[A-Z][a-z]+|[a-z]+[_.][a-z_.]+|[A-Z_]+", value)
    is_secret = judging.is_literal(value) and not (is_name or is_called or judging.is_stand_in(value))
    return _first_group(match) if is_secret else None


def _is_encoded_key(value: bytes) -> bool:
    """Kubernetes keeps a whole PEM file in base64."""
    return b"PRIVATE" in b64decode(value[:52])


def _qualified(match: Any) -> Span | None:
    """API_KEY_BILLING holds a secret, but API_KEY_ID only says something about one."""
    is_about = re.match(
        rb"\w*_(?:ID|NAME|FILE|PATH|DIR|URL|URI|ARN|HASH|TYPE|RE|REGEX|ENDPOINT)\b", match.group()
    )
    is_plain = re.fullmatch(rb"[\w+/=~!#%^&*@-]+", match.group(1))
    return _random(match) if is_plain and not is_about else None


def _email(match: Any) -> Span | None:
    (start, end), text = match.span(), match.string
    if text[start - 1 : start] == b"\\" and (
        escape := re.match(rb"[nrt]|u[0-9a-f]{4}|x[0-9a-f]{2}", match.group())
    ):
        start += escape.end()
    # A string's prefix, or prose in a script that puts no space before a Latin word.
    if lead := re.match(rb"(?i)(?:[bfru]|rb|br)'|[^@]*[\xe3-\xed][\x80-\xbf]{2}(?=[a-z])", text[start:end]):
        start += lead.end()
    is_email = judging.is_email(text[start:end], text[max(start - 200, 0) : start], text[end : end + 2])
    return (start, end) if is_email else None


# After a character that is no part of a word, or after an escape such as \n or %20.
_START = r"(?:\b|\\[nrt]|%[0-9A-F]{2}|_)"
_KEY = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
_TOKENS = {
    "anthropic-key": rf"sk-ant-{_KEY}{{16,}}",
    "openai-key": rf"sk-(?:proj|svcacct|admin|or-v1|None)-{_KEY}{{16,}}|sk-{_ALNUM}{{20,}}",
    "aws-key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b|ABSK[A-Za-z0-9+/]{40,}=*",
    "google-key": rf"AIza{_KEY}{{30,}}|ya29\.[\w.-]{{20,}}|GOCSPX-{_KEY}{{20,}}|1//0{_KEY}{{30,}}",
    "github-token": rf"gh[pousr]_{_ALNUM}{{20,}}|github_pat_\w{{20,}}",
    "gitlab-token": r"gl(?:pat|dt|rt|ptt|cbt|oas|soat|ft|agent)-[\w.-]{16,}\w",
    "slack-token": r"x(?:ox[abeoprs]|app)[-.][A-Za-z0-9.-]{10,}\w",
    "stripe-key": rf"[sr]k_(?:live|test|prod)_{_ALNUM}{{10,}}|whsec_[A-Za-z0-9+/]{{16,}}=*",
    "registry-token": (
        rf"npm_{_ALNUM}{{30,}}|pypi-Ag{_KEY}{{20,}}|rubygems_[0-9a-f]{{32,}}|dckr_(?:pat|oat)_{_KEY}{{20,}}"
        rf"|oy2[a-z0-9]{{43}}\b|cio{_ALNUM}{{32}}\b|AKCp{_ALNUM}{{40,}}|CLOJARS_{_ALNUM}{{40,}}"
    ),
    "jwt": rf"eyJ{_KEY}{{8,}}\.{_KEY}{{8,}}\.{_KEY}*(?:\.{_KEY}{{8,}})*",
    "api-key": "|".join(
        [
            rf"(?:hf|gsk|r8|nvapi|pplx|xai|csk|fw|sbp|nfp|vcp|rnd|ntn|figd|glsa|glc|sgp|pul)[_-]{_ALNUM}{{28,}}\w*",
            rf"(?:do[opr]_v1|shp(?:at|ca|pa|ss)|lin_api|sntry[su]|lsv2_(?:pt|sk)|pcsk|sb_secret|secret)_{_ALNUM}{{24,}}[\w+/=]*",
            rf"(?:tvly|tskey|PMAK|NRAK|xkeysib|sq0atp|sq0csp|pscale_(?:tkn|pw)|CCIPAT|ATATT3|ATBB)[_-]?{_KEY}{{24,}}=?\w*",
            rf"SG\.{_KEY}{{16,}}\.{_KEY}{{16,}}|hv[sb]\.{_KEY}{{20,}}|dp\.(?:pt|st|sa|ct)\.[\w.-]{{30,}}",
            r"dapi[0-9a-f]{32}|SK[0-9a-f]{32}\b|key-[0-9a-f]{32}\b|[0-9a-f]{32}-us[0-9]{1,2}\b",
            rf"AGE-SECRET-KEY-1[A-Z0-9]{{40,}}|{_ALNUM}{{14}}\.atlasv1\.{_KEY}{{40,}}|[0-9]{{8,10}}:AA{_KEY}{{30,}}",
            rf"[MNO]{_KEY}{{23,25}}\.{_KEY}{{6}}\.{_KEY}{{27,}}|[\w~.]{{3}}[0-9]Q~[\w~.-]{{31,}}",
        ]
    ),
}
_SECRET_NAME = (
    r"[\w.-]*(?i:pass(?:word|wd|phrase|code)?|pwd|secret|token|(?:api |access |secret |license )?key"
    r"|credentials?|[_.-](?:pw|auth|salt|pat))"
    r"(?:[_-]?(?i:base|value|string|str|hex|b64|data|prod|production|live|dev|test|staging|old|new|[0-9]{1,2}))?"
)
_TYPE = r"[&A-Za-z][\w.'&\[\]<>| ]{0,30}?"
_ASSIGNS = r":=|=>|[?+]?=| (?:string|\[\]byte) =|:\*\* |:(?: +(?:!!?|&)[a-z_]+ )?"
# Between a name that is given as data and its value: further attributes, and in XML the tags.
_THEN_VALUE = (
    r"""(?:[\\"',;]*(?:\s*["']?(?i:type|id|class|description)["']? ?[:=] ?(?:"[^"\n\0]*"|\w+),?)*"""
    r"""(?:\s+(?:# [^\n\0]*|[A-Za-z][\w .,'()-]*)\n)?(?:\s|\\n)*[\\"']*"""
    r"""(?:\w*(?i:value)|content)[\\"']* *[:=] *|</\w+>\s*<(?i:\w*value|string)>|["']>)"""
)
# A literal's prefix, or what wraps it: b"…", SecretStr("…"), []byte("…"), ["…"].
_OPENING = (
    r"(?:(?:new )?(?:[\w.:]*(?:Secret\w*|Some|from|[Ss]tring|[Bb]ytes|\bstr)|\[\]byte)\(|\[ *)?"
    r"(?:[bBrRuUfL@$]{1,2})?"
)
_QUOTED = [
    r'"""\s*([^\0]{1,400}?)\s*"""',
    r"\'\'\'\s*([^\0]{1,400}?)\s*\'\'\'",
    r'"((?:[^"\\\n\0]|\\[^\n\0]|"")+)"',
    r"'((?:[^'\\\n\0]|\\[^\n\0]|''|'\\''|'\"'\"')+)'",
    r"'([^'\n\0]+)'",
    r"`([^`\n\0]+)`",
]
# A quote or a backslash inside a bare value is part of it, unless it ends a string or starts an escape.
_BARE = r"""([^\s"'`\\\0](?:[^\s"'`\\\0]|["'`][A-Za-z0-9]|\\[^\s"'\\nrtux\0]|\\ \w)*)"""
_CELL = r"""((?:[^\s|`"'\0]|["'][A-Za-z0-9])+)"""
_VALUE = rf"(?:{_OPENING}(?:{'|'.join(_QUOTED)})|{_BARE})"
_RULE = r"(?:\||\xe2\x94[\x82\x83]|\xe2\x95\x91)"
# UTF-8, less the blocks of punctuation and symbols.
_LETTER = (
    r"(?:[A-Za-z0-9]|[\xc3-\xdf][\x80-\xbf]|(?:[\xe0\xe1\xe4-\xed][\x80-\xbf]|\xe3[\x81-\x83])[\x80-\xbf])"
)
_LABEL = rf"{_LETTER}(?:{_LETTER}|-)*"
_WORD = r"""(?:\\?["'])?([^\s"'`\\\0]+)"""
_BASE64_LINE = re.compile(rb"[A-Za-z0-9+/]{20,}={0,2}")
_BEGIN = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_NAME = r"[A-Za-z0-9_\x80-\xff][\w.\x80-\xff-]*[\w\x80-\xff]"
_random = _where(lambda value: judging.is_literal(value) and judging.looks_random(value))
_literal = _where(judging.is_literal)
_issued = _where(lambda value: not judging.is_blanked(value))
_personal = _where(lambda name: name.lower() not in NOBODY)
_mixed = _where(lambda value: judging.is_literal(value) and judging.is_mixed(value))

SECRETS = [
    *(Shape(kind, f"{_START}({pattern})", _issued) for kind, pattern in _TOKENS.items()),
    Shape(
        "private-key",
        rf"{_BEGIN}([^\0]*?)-----END ",
        _where(lambda body: len(body) < 20_000 and _BASE64_LINE.search(body)),
    ),
    # One whose end was cut off, perhaps with line numbers or diff marks.
    Shape(
        "private-key",
        rf"{_BEGIN}(?:[^\0]{{1,12}}(?:Proc-Type|DEK-Info): [\w,-]+)*"
        r"((?:(?:\\[nr]|[^A-Za-z\0])*[A-Za-z0-9+/=]{16,})+)",
    ),
    # One whose start was cut off.
    Shape(
        "private-key",
        r"((?:[A-Za-z0-9+/]{40,}(?:\\[nr]|[^A-Za-z\0])+)+(?:[A-Za-z0-9+/=]+(?:\\[nr]|[^A-Za-z\0])+?)?)"
        r"-----END [A-Z0-9 ]*PRIVATE KEY",
    ),
    Shape("private-key", r"Private-Lines: [0-9]+((?:(?:\\[nr]|[^A-Za-z\0])+[A-Za-z0-9+/=]{16,})+)"),
    Shape("private-key", r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{40,}=*", _where(_is_encoded_key)),
    Shape(
        "webhook",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
    ),
    # A path that was normalised has only one of the slashes.
    Shape("password", r"""://?[^\s:/"'\0]*:([^\s"'`\0/]+)@[\w\[$]""", _literal),
    Shape(
        "password",
        r"""://[\w.-]+:([^\s"'`\0@/]*[^\s"'`\0@/0-9][^\s"'`\0@/]*/[^\s"'`\0@]*)@[\w.-]+[:/]""",
        _mixed,
    ),
    Shape("token", r"://([\w.~-]{16,})(?::(?:x-oauth-basic)?)?@[\w.-]", _where(judging.looks_random)),
    Shape(
        "token",
        r"[?&](?i:sig|signature|x-amz-signature|x-goog-signature|code|key|auth|jwt)=([\w%.~+/=-]{16,})",
        _where(judging.looks_random),
    ),
    Shape(
        "authorization",
        rf"""(?i:authorization)(?:{_THEN_VALUE}|[\\"'\]]* ?(?:=>|[:=,])|\t| {{2}})\s*\[?(?:[bu]?[\\"'`]+)?"""
        r"(?:(?i:bearer|basic|token|bot|apikey|api-key|key|negotiate) +)?([\w.~+/=:|-]{6,})",
        _authorization,
    ),
    Shape("authorization", r"\b(?i:bearer) +(\w[\w.~+/=|-]{11,})", _where(judging.looks_random)),
    Shape(
        "authorization",
        r"""(?:"auth"\s*:\s*"|\b_auth ?= ?)([A-Za-z0-9+/]{12,}=*)""",
        _where(lambda value: not value.islower()),
    ),
    Shape(
        "cookie",
        rf"""(?:(?i:cookie)(?:{_THEN_VALUE}|[\\"']*:|["'],) ?\[?(?:b?[\\"']+)?|--cookie[ =]["']?"""
        r"""|curl [^\n\0]*-b ["'])([\w.-]+=[^\n\r"'`\\\0]+)""",
        _where(lambda pairs: judging.is_literal(pairs.partition(b"=")[2])),
    ),
    Shape(
        "secret",
        rf"""({_SECRET_NAME})[\\"'`\]*]*([ \t]*(?:{_ASSIGNS})[ \t]*){_VALUE}""",
        _assigned,
    ),
    # With a type. Both readings are tried, since `password: VALUE user=ann` looks the same.
    Shape("secret", rf"({_SECRET_NAME})([ \t]*: ?{_TYPE} ?=[ \t]*){_VALUE}", _assigned),
    # What a value becomes, as plans and audit logs print it.
    Shape(
        "secret",
        rf"""({_SECRET_NAME})["']?( *[:=] *|,?\s+(?:~ )?"?value"? *[:=] *)"""
        r"""(?:"[^\n\0]*?"|'[^\n\0]*?'|\(\w+(?: \w+)?\)|[^\s\0]+) *"""
        rf"(?:-+>|=+>|\xe2\x86\x92) *{_VALUE}",
        _assigned,
    ),
    Shape("secret", rf"(--{_SECRET_NAME})( +(?:\\\r?\n\s*)?){_VALUE}", _assigned),
    Shape("secret", rf"""(--{_SECRET_NAME})["']?,?\r?\n *(?:- +)?["']?([^\s"'\0]+)""", _paired),
    Shape(
        "secret",
        rf"(?:\b|\\n)(?:ENV|setx|setenv|config set|configure set) +({_SECRET_NAME})( +){_VALUE}",
        _assigned,
    ),
    Shape(
        "secret",
        rf"""(?i:name|key|header|id)[\\"']* *[:=>] *(?:b?[\\"']+)?(?:[\w./-]*/)?"""
        rf"({_SECRET_NAME})({_THEN_VALUE}){_VALUE}",
        _assigned,
    ),
    Shape(
        "secret",
        r"""\b(?i:(?:parameter)?value)["']? *[:=] *["']?(?:(?i:bearer|basic|token) )?([^\s"'\0]+)"""
        r"""(?:["'],|["']?,?\s+(?:- +)?)["']?(?i:name|(?:parameter)?key)["']? *[:=] *["']?"""
        rf"""({_SECRET_NAME}|(?i:authorization))(?:["'\s}}/>)]|$)""",
        _named_after,
    ),
    Shape(
        "secret",
        rf"""["']({_SECRET_NAME})["'],\s*(?:[bru]?["'])([^\s"'\0]+)["']""",
        _paired,
    ),
    Shape("secret", columns.HEADING, leads_to=columns.below),
    # A row of a table, with or without rules, or a setting whose name needs no sign after it.
    Shape(
        "secret",
        rf"(?m)({_SECRET_NAME})`?(?: *(?:{_RULE}|\t|\.{{3,}} )[ \t]*| +)`?{_CELL}`?"
        rf"""(?: *(?:{_RULE}|\t|\r?$)| {{2}}|["'])""",
        _paired,
    ),
    Shape("secret", rf"""(?m)({_SECRET_NAME})[,;]([^\s,;="'\0]+=*)(?:\r?$|["'])""", _paired),
    Shape(
        "secret", rf"({_SECRET_NAME})(: *[|>][+-]?\r?\n +| *= *<<[-~]?'?[A-Z]+'?\r?\n *){_VALUE}", _assigned
    ),
    Shape(
        "secret",
        rf"""({_SECRET_NAME})["']? *[:=] *[(\[\\]?\r?\n[ \t]+(?:b?["'])?([^\s"'\0]+)(?:["']|[,;]?\r?(?:\n|$))""",
        _paired,
    ),
    # The name and the value as two arguments: a constant in PHP, a default for a variable, a header.
    Shape(
        "secret",
        rf"""(?:define|[Ee]nv|environ\.get|setdefault|[Pp]roperty|[Hh]eader|\.[Ss]et)\("""
        rf"""\\?["']({_SECRET_NAME})\\?["'](, *){_VALUE}""",
        lambda match: _assigned(match) if match.start(match.re.groups) < 0 else None,
    ),
    Shape(
        "secret",
        r"""(?:\b|\\n)(?:(?:set|with)_?(?i:password|secret|api_?key|token)|Password)\(\\?["']([^"'\s\\\0]+)\\?["']""",
        _mixed,
    ),
    Shape("secret", rf"(?:PASSWORD|SECRET|TOKEN|API_KEY)_[A-Z0-9_]+ ?[=:] ?{_WORD}", _qualified),
    Shape("secret", rf"(?:\b|\\n)gh secret set [^\n\0]*?(?:-b|--body)[ =]{_WORD}", _literal),
    Shape(
        "secret", r"\| *`?[\w -]*(?i:password|secret|token|api[ _]key)`? *\| *`?([^\s|`\0]+)`? *\|", _random
    ),
    Shape(
        "password", r"""(?:\bauth ?= ?|BasicAuth)\(\\?["'][^"'\n\0]*["'], *\\?["']([^"'\n\\\0]+)""", _literal
    ),
    Shape("password", r"""[\w.-]+:([^\s"'`\0]+)@(?:tcp|unix)\(""", _literal),
    Shape("password", r"""(?:jdbc:oracle:thin:|sqlplus )\w+/([^\s"'`\0]+)@""", _literal),
    Shape("password", r"[\w*]:(?:5432|6432):[\w*-]+:[\w.-]+:([^\s\\\0]+)", _literal),
    Shape(
        "password", rf"(?:-pass(?:in|out)? pass:|-(?:store|key)pass |(?:\b|\\n)requirepass ){_WORD}", _literal
    ),
    Shape(
        "password",
        rf"""(?:\b|\\n)echo {_WORD}["']? *\| *(?:sudo -S|[^\n\0|]*--(?:password-stdin|with-token))""",
        _literal,
    ),
    Shape(
        "secret",
        r"<(?i:[\w:-]*(?:password|passphrase|secret|token|api_?key|accesskey))(?: [^<>\0]*)?>\s*"
        r"(?:<!\[CDATA\[([^\s\0]+?)\]\]>|([^<\s\0]+))\s*</",
        _literal,
    ),
    Shape("password", rf"""(?:curl|wget) [^\n\0]*?(?:-u|--user) ?["']?[^\s:"'\0]*:{_WORD}""", _literal),
    Shape(
        "password",
        r"(?:(?:\b|\\n)(?:mysql|mysqldump|mariadb) [^\n\0|;&]*? ?\B-p|sshpass -p ?"
        rf"|docker login [^\n\0]*?-p |redis-cli [^\n\0]*?-a ){_WORD}",
        _literal,
    ),
    Shape(
        "password", r"\b(?:IDENTIFIED BY|(?i:with (?:encrypted )?password)|PASSWORD) '([^'\n\0]+)'", _literal
    ),
    Shape("password", r"(?:\b|\\n)machine \S+\s+login \S+\s+password ([^\s\\\0]+)", _literal),
    Shape("password", r"(?:\b|\\n)login \S+\s+password ([^\s\\\0]+)", _mixed),
    Shape(
        "password",
        rf"\b(?i:password|passphrase|api key|secret|token) (?:is|was|to|changed from \S+ to) `?{_WORD}",
        lambda match: _mixed(match) and _without_punctuation(match),
    ),
]
IDENTITIES = [
    # The id of a turn that has none of its own is a hash of its prompt, against which a guess could be tested.
    Shape("turn", r"said-[0-9a-f]{24}"),
    Shape(
        "email",
        rf"{_LETTER}(?:(?:'|\xe2\x80\x99)?{_LETTER}|[_.%+-])*@{_LABEL}(?:\.{_LABEL})*"
        r"\.(?:[A-Za-z]{2,}\b|(?:[\xd0-\xd1][\x80-\xbf]){2,})",
        _email,
    ),
    Shape(
        "user",
        rf"(?:(?:^|[^\w.]|\\[nt]|/var|/usr|/export)/home|/Users|%2F(?:Users|home))(?:/|%2F)({_NAME})",
        _personal,
    ),
    Shape(
        "user", rf"(?i:[a-z]:(?:\\+|/)users)(?:\\+|/)(?:({_NAME}(?: {_NAME}){{1,2}})\\|({_NAME}))", _personal
    ),
    Shape("user", r"(?:(?:^|[^\w-])-(?:Users|home)|\b[A-Za-z]--Users)-([A-Za-z0-9]+)", _personal),
    Shape("user", r"\b([a-z_][\w.-]*)@[A-Za-z][\w-]*(?::~|:/\S*[$#] | \S+ % )", _personal),
    Shape("host", r"\b[a-z_][\w.-]*@([A-Za-z][\w-]*)(?::~|:/\S*[$#] | \S+ % )"),
]


def _without_punctuation(match: Any) -> Span | None:
    value = match.group(1).rstrip(b".,;:)")
    return (match.start(1), match.start(1) + len(value)) if len(value) >= 6 and b"(" not in value else None


def parts_of(kind: str, value: bytes) -> list[bytes]:
    """Other forms in which the same secret or name may turn up."""
    if kind == "private-key":
        return _BASE64_LINE.findall(value.replace(b"\\n", b"\n"))
    if kind == "cookie":
        values = (pair.partition(b"=")[2].strip() for pair in value.split(b";"))
        return [each for each in values if judging.looks_random(each, 8)]
    if kind in IDENTITY_KINDS:
        return [re.sub(rb"[^A-Za-z0-9]", b"-", value)] if kind == "user" and value.isascii() else []
    forms = []
    if kind == "authorization" and re.fullmatch(
        rb"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?", value
    ):
        forms.append(b64decode(value).partition(b":")[2])
    return [form for form in forms if form.isascii()]
