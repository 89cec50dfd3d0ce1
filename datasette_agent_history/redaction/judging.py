"""Deciding whether what a pattern matched is a secret, or only code or prose that looks like one."""

import re

from .words import FILE_ENDINGS, NOBODY, NOT_VALUES, ORDINARY, STAND_INS

_REFERENCE = re.compile(
    rb"\$[{(A-Za-z_]\w*(?:$|[}):.])|\$[{(]|\{\{|\{[\w.\[\]'\"]*\}|%[sv]\b|%\(|%\w+%$|<[^>]*>|<[\w-]*[A-Za-z]$"
    rb"|&(?:lt|quot|apos|#\w+);|%2[27]|%3C|%24%7B|\\[\"']|(?i:\[?REDACTED)|\*\*\*|\.\.\.|\xe2\x80\xa6|x{3,}$"
    rb"|(?i:your[-_ ]|(?:process\.|import\.meta\.|os\.)?env(?:iron)?[.\[])"
)
_PATH = re.compile(rb"(?:~|\.\.?)?/[\w.-]+/[\w./-]*$|\.\.?/|https?://")
_IDENTIFIER = re.compile(rb"[!*&@-]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*")
_PASSWORD_NAME = re.compile(rb"(?i)pass(?:word|wd|phrase|code)?|pwd")
_STRONG_NAME = re.compile(
    rb"(?i)pass(?:word|wd|phrase|code)|[_.-](?:pass|pwd|pw$)|secret|credential"
    rb"|(?:api|access|private|auth|signing|encryption|master|license|account|subscription)[_. -]?key"
    rb"|(?:api|access|auth|refresh|bearer|session|bot|private|personal|deploy)[_.-]?token"
)
_ISSUED_NAME = re.compile(rb"(?i)(?:api|access)[_. -]?key|token")
_NAMES_A_SECRET = re.compile(rb"(?i)pass(?:word|wd)|pwd|secret|token|key|cred")
_NOT_SECRET_NAME = re.compile(
    rb"(?i)(?:public|pub|primary|foreign|sort|cache|partition|idempotency|routing)[_.-]?key|^(?:old)?pwd$"
    rb"|bypass|compass"
    rb"|(?:page|continuation|pad|eos|bos|unk|sep|cls|mask|cancel\w*)[_.-]?token"
)
_VAGUE_ENDINGS = (b"KEY", b"AUTH", b"SALT", b"PAT")
_BLANKED = re.compile(
    rb"(?:[A-Za-z]{2,10}[0-9]{0,2}[_-]){1,3}(?:[xX0*]{3,}|\.\.\.|\xe2\x80\xa6|(?i:your[_-][a-z_-]+))?"
    rb"|[A-Za-z]{2,4}[xX]{12,}"
)
# Digits do not make a secret of these.
_TYPE = re.compile(
    rb"(?:\w+\.)*(?:(?:Big)?(?:Uint|Int|Float)(?:8|16|32|64)\w*Array|(?:u|i|u?int|bytes|float)(?:8|16|32|64|128|256)"
    rb"|(?:[A-Z][a-z]*)*(?:Base(?:32|58|64)|(?:Ed|X|Curve)(?:25519|448)|X509|OAuth2|Secp256[kr]1|Sha256|Utf8|Bytes32)"
    rb"(?:(?:[A-Z][a-z]*)*[A-Z][a-z]{3,}[0-9]|(?:[A-Z][a-z]*)*))(?:\[\]|[?!])?"
)
_WORDS = re.compile(rb"(?:[A-Za-z][a-z]*(?:8|16|32|64|256)?)(?:[A-Z]?[a-z]{2,}(?:8|16|32|64|256)?)*")
_EXAMPLE_DOMAIN = re.compile(rb"(?:.+\.)?(?:(?:example|test|[a-z])\.(?:com|org|net)|test|invalid|localhost)")
_RANDOM_RUN = re.compile(rb"[A-Za-z][0-9]+[A-Za-z]|[0-9]{2}|[0-9][A-Za-z]+[0-9]")


def is_literal(value: bytes) -> bool:
    """Not a variable, a placeholder or a keyword."""
    return (
        len(value) >= 3
        and (not _REFERENCE.match(value) or _only_starts_with_a_dollar(value))
        and value.lower() not in NOT_VALUES
        and bool(value.strip(b"*.-_# "))
        and not is_blanked(value)
    )


def _only_starts_with_a_dollar(value: bytes) -> bool:
    """A variable is named in capitals, with underscores, without digits, or for the secret that it holds."""
    return bool(
        re.fullmatch(rb"\$[A-Za-z0-9]{7,}", value)
        and is_mixed(value)
        and not value.isupper()
        and not re.search(rb"(?i)(?:pass|password|passwd|secret|token|key)[0-9]?$", value)
    )


def is_blanked(value: bytes) -> bool:
    """A key's prefix with nothing real behind it, as documentation writes one."""
    return bool(_BLANKED.fullmatch(value))


def is_stand_in(value: bytes) -> bool:
    """Words that tests and examples put where an issued key would be, such as `test-key`."""
    words = re.split(rb"[-_ ]", value.lower())
    if not all(re.fullmatch(rb"[a-z]{1,12}|[0-9]|123(?:45?6?)?", word) for word in words):
        return False
    is_self_named = len(words) <= 2 and words[-1] in (b"key", b"token", b"secret")
    return is_self_named or not STAND_INS.isdisjoint(words) or ORDINARY.issuperset(words)


def is_listed_secret(name: bytes, value: bytes) -> bool:
    """Lists of names and rows of words are everywhere, so with no sign between the two, a word is no secret."""
    return _is_unlike_a_name(value) and is_assigned_secret(name, b": ", value, True, b"")


def _is_unlike_a_name(value: bytes) -> bool:
    is_code = _is_code(value, b"") and not _is_punctuated(value, b"", False)
    if b" " in value or is_code or _TYPE.fullmatch(value) or re.search(rb"[:,{(]$|^--|\.\.\.", value):
        return False
    is_words = re.fullmatch(
        rb"(?:(?:[a-z]+[0-9]{0,3}|[A-Z]+[0-9]{0,3}|[0-9]+)[_./:=-]+)+[A-Za-z0-9]{1,12}", value
    )
    return looks_random(value, 20) or (len(value) >= 7 and is_mixed(value) and not is_words)


def names_a_test(value: bytes) -> bool:
    return bool(re.match(rb"(?i)test|.*[/.]\w", value))


def is_about_a_flag(name: bytes, value: bytes) -> bool:
    """As in "--api-key requires a model". A password may be a word, but no key is."""
    is_word = value.isalpha() and value.islower() and len(value) < 14
    return is_word and (not _PASSWORD_NAME.search(name) or value in ORDINARY)


def is_mixed(value: bytes) -> bool:
    return bool(re.search(rb"[0-9]", value) and re.search(rb"[A-Za-z]", value))


def looks_random(value: bytes, shortest: int = 12) -> bool:
    if len(value) < shortest or b" " in value:
        return False
    humps = len(re.findall(rb"[a-z][A-Z]", value))
    return (is_mixed(value) and bool(_RANDOM_RUN.search(value))) or (
        len(value) >= 20 and humps > len(value) / 5
    )


def is_assigned_secret(name: bytes, operator: bytes, value: bytes, quoted: bool, following: bytes) -> bool:
    if (
        not is_literal(value)
        or _NOT_SECRET_NAME.search(name)
        or (not quoted and _TYPE.fullmatch(value))
        or (_ISSUED_NAME.search(name) and is_stand_in(value))
        or (
            name.lower().endswith(b"pass")
            and re.fullmatch(rb"#[0-9a-fA-F]{6}|[A-Z][a-z]*(?: \S+){5,}", value)
        )
        or (_PATH.match(value) and not looks_random(value, 40))
    ):
        return False
    is_variable = name.isupper() and operator == b"="
    if not _STRONG_NAME.search(name) and not (is_variable and not name.endswith(_VAGUE_ENDINGS)):
        # `token` and `key` alone are everywhere in code.
        qualified = name.isupper() or not name.lower().endswith(b"key") or _is_service_key(name, value)
        return qualified and looks_random(value) and (quoted or not _is_code(value, following))
    if value.isdigit():
        return bool(_PASSWORD_NAME.search(name)) or len(value) >= 12
    if quoted:
        is_label = _NAMES_A_SECRET.search(value) and re.fullmatch(
            rb"[A-Z_]+|[A-Za-z]+(?: \S+)+|[a-z]+[A-Z][A-Za-z]+", value
        )
        return not is_label and (b" " not in value or bool(_PASSWORD_NAME.search(name)) or is_variable)
    if _is_code(value, following) and not _is_punctuated(value, following, is_variable):
        return False
    if is_variable or is_mixed(value) or looks_random(value):
        return True
    if operator.strip() != operator and operator.strip() != b":":
        return False
    if _IDENTIFIER.fullmatch(value) and (_NAMES_A_SECRET.search(value) or re.search(rb"^[A-Z]|[._]", value)):
        return False
    # A plain word is a value when nothing but a comment follows it.
    return (
        following[:1] in (b"", b"\n", b"\r", b"\0", b"&")
        or following == b" #"
        or (operator == b"=" and following[:1] == b" ")
    )


def _is_punctuated(value: bytes, following: bytes, is_variable: bool) -> bool:
    """Whether the brackets in a bare value are a password's punctuation, and no call or subscript."""
    if following[:1] in (b'"', b"'") and value[-1:] in b"([":
        return False
    runs = re.findall(rb"[A-Za-z0-9]+", value)
    is_random = any(
        looks_random(run, 6) and not _TYPE.fullmatch(run) and not _WORDS.fullmatch(run) for run in runs
    )
    is_open = following[:1] not in (b",", b")", b"]") and not re.search(rb"[)\]>]|[(\[{]$", value)
    return is_random or (
        is_open and (is_variable or is_mixed(value)) and len(value) >= 8 and b"." not in value
    )


def _is_service_key(name: bytes, value: bytes) -> bool:
    """As in `stripe_key`. A hash or a UUID under such a name is more likely to look something up."""
    return (
        len(name) > 3 and len(value) >= 20 and value.isalnum() and value not in (value.lower(), value.upper())
    )


def _is_code(value: bytes, following: bytes) -> bool:
    if value[:1] in b"[{(=>|" or re.match(rb"[\w.]+[\[(<]", value) or following[:1] == b"(":
        return True
    is_name = _IDENTIFIER.fullmatch(value) and not looks_random(value, 8)
    return bool(
        is_name
        and (following[:1] in (b",", b")") or re.match(rb"(?:self|this|args|config|settings)\.", value))
    )


def is_email(value: bytes, before: bytes, following: bytes) -> bool:
    """Whether it is somebody's address: not a part of a URL or a file's name, a machine's, or an example."""
    local, _, domain = value.lower().partition(b"@")
    in_address = re.search(rb":(?:\\*/){2}[^\s/@?&]*$", before)
    is_remote = local.endswith(b".git") and following[:1] == b":"
    is_example = _EXAMPLE_DOMAIN.fullmatch(domain) and all(
        len(word) < 2 or word in NOBODY or word in STAND_INS for word in re.split(rb"[._+-]", local)
    )
    return bool(local) and not (
        in_address
        or is_remote
        or is_example
        or re.fullmatch(rb"git|(?:.*[._-])?(?:no|do-?not)-?reply|[0-9]+\+copilot", local)
        or domain.rpartition(b".")[2] in FILE_ENDINGS
    )
