"""Secrets as tools really print them: in every form, behind every margin and escape, and in combination."""

import difflib
import html
import json
import random
import re
from urllib.parse import quote, quote_plus

import pytest

from agent_history_ingest.machine.config import Redaction
from datasette_agent_history.redaction import judging
from datasette_agent_history.redaction.redactor import Redactor
from invented import ALNUM, noise, password

SECRET = password() + noise(6)
FORMS = [
    form.replace("¶", "\n").replace("⇥", "\t")
    for form in r'''
env:¶  - name: DB_PASSWORD¶    value: §
password: >-¶    §
"client_secret":¶    "§",
{¶  "name": "X-Api-Key",¶  "value": "§"¶}
{"ParameterKey": "DbPassword", "ParameterValue": "§"}
{"value": "§", "name": "API_TOKEN"}
{"name":"Authorization","value":"Basic §"}
{"name":"Cookie","value":"sid=§"}
<key>password</key>¶<string>§</string>
<name>db.password</name>¶<value>§</value>
<input name="password" type="hidden" value="§">
<Password><![CDATA[§]]></Password>
SECRET_KEY = b'§'
password = r"§"
password = """§"""
secret = """¶§¶"""
api_key=SecretStr('§')
secret := []byte("§")
const PASSWORD: &str = "§";
{"X-Api-Key":["§"]}
[(b'x-api-key', b'§')]
[(b'authorization', b'Token §')]
["deploy", "--password", "§"]
postgres://app:§@dbhost:5432/x
https://files.example/a?x=1&X-Amz-Signature=§
DB_PASSWORD=ab(c§
DB_PASSWORD=a[b§
DB_PASSWORD=x'y§
DB_PASSWORD={a<b§
password: k(9§
{"password":"ab\"§"}
{"password":"ab\", §"}
password: 'it''s §'
  ~ password = "hunter-two-old" -> "§"
  ~ password = (sensitive value) -> "§"
api_token: "" => "§"
Key         Value¶---         -----¶password    §
name⇥value¶db_password⇥§
│ client_secret │ § │
 id | login | password¶----+-------+---------¶  1 | ann   | null¶  2 | svc   | §
user,api_key,plan¶svc,§,free
NAME   TOKEN   AGE¶svc    §   3d
machine example.com¶  login svc¶  password §
write to §@corp.example
{"Name":"/prod/db/password","Type":"SecureString","Value":"§"}
- name: DB_PASSWORD¶  # rotated weekly¶  value: "§"
<entry key="db.password">§</entry>
<meta name="csrf-token" content="§">
<td>password</td><td>§</td>
password = <<EOF¶§¶EOF
password: !!str §
password: § user=ann
password: Optional[str] = "§"
DB_PASSWORD=a\ b§
password changed from "old" to "§"
token ........ §
{"password": "$b§"}
DB_PASSWORD='$§'
{"value":"§","name":"DB_PASSWORD"}
{"value":"Bearer §","name":"Authorization"}
{"ParameterValue": "§", "ParameterKey": "DbPassword", "UsePrevious": false}
args:¶  - --password¶  - §
args:¶- "--api-key"¶- "§"
mysql \¶  --password \¶  §
"password" : [ "§" ]
<a href="#L1">password</a>: §
<a href="https://files.example/a?x=1&amp;sig=§">get</a>
    name  = "DB_PASSWORD"¶  ~ value = "hunter-two-old" -> "§"
'''.strip().splitlines()
]
BEGIN = "-----BEGIN EC PRIVATE " + "KEY-----"
FORMS.append(f"{BEGIN}\n{noise(64, ALNUM + '+/')}\n{noise(44)}§")


def margin(template):
    return lambda text: "\n".join(
        template.format(number) + line for number, line in enumerate(text.split("\n"), 9)
    )


def coloured(text):
    """As grep marks a match: anywhere, even inside a word."""
    return "".join(
        f"{text[at : at + 4]}\x1b[01;31m\x1b[K{text[at + 4 : at + 7]}\x1b[m" for at in range(0, len(text), 7)
    )


MARGINS = {
    "none": str,
    "cat -n": margin("{:6}\t"),
    "Read": margin("{:6}→"),
    "grep -n": margin("{}:"),
    "rg": margin("deploy/app.yaml-{}-"),
    "grep -r": margin("./deploy/app.yaml:"),
    "bat": margin("{:4} │ "),
    "added": margin("+"),
    "removed": margin("-"),
    "old diff": margin("< "),
    "numbered diff": margin("{:6}\t+"),
    "blame": margin("9fceb02d (Dev 2025-01-02 10:11:12 +0000 {}) "),
    "CI log": margin("build\tRun tests\t2025-01-02T10:11:12.1234567Z "),
    "compose": margin("web-1  | "),
    "kubectl": margin("[pod/web-1/app] "),
    "docker build": margin("#8 0.4{} "),
    "syslog": margin("Jan  2 10:11:12 box app[{}]: "),
    "pytest": margin("E       "),
    "delta": margin("{0:4}⋮{0:4}│"),
    "list": margin("{}. "),
    "bare numbers": margin("{} "),
    "awk": margin("Line {}: "),
    "arrows": margin("{} => "),
    "grep -Hn": margin("a-{}-"),
    "box": lambda text: margin("│ ❱ {:3} │ ")(text.replace("\n", " " * 50 + "│\n")) + "  │",
    "cat -A": lambda text: text.replace("\t", "^I").replace("\n", "^M$\n") + "$",
}
ESCAPES = {
    "colours": coloured,
    "JSON": lambda text: json.dumps({"output": text}),
    "PHP's JSON": lambda text: json.dumps(text).replace("/", "\\/"),
    "Go's JSON": lambda text: (
        json.dumps(text).replace("&", "\\u0026").replace("<", "\\u003c").replace("=", "\\u003d")
    ),
    "repr": lambda text: repr(text.encode()),
    "URL": lambda text: f"/log?text={quote(text, safe='')}&page=2",
    "form": lambda text: f"text={quote_plus(text)}",
    "HTML": lambda text: f"<pre>{html.escape(text)}</pre>",
    "CSV": lambda text: '1,"{}"'.format(text.replace('"', '""')),
    "HTML by number": lambda text: "".join(each if each.isalnum() else f"&#{ord(each)};" for each in text),
}


def survives(text):
    cleaned = Redactor(Redaction()).clean(text)
    return SECRET[:8] in cleaned or SECRET[-8:] in cleaned or "[REDACTED:" not in cleaned


@pytest.mark.parametrize("form", FORMS, ids=range(len(FORMS)))
def test_a_form_is_seen_through_any_margin_and_any_escapes(form):
    chance, text = random.Random(form), "before\n" + form.replace("§", SECRET) + "\nafter"
    stacks = [[name] for name in MARGINS | ESCAPES]
    stacks += [
        [chance.choice(list(MARGINS)), *chance.choices(list(ESCAPES), k=depth)] for depth in [1, 2, 3] * 8
    ]

    def wrapped(stack):
        return (MARGINS | ESCAPES)[stack[-1]](wrapped(stack[:-1])) if stack else text

    assert [stack for stack in stacks if survives(wrapped(stack))] == []


@pytest.mark.parametrize("gap", ["", "\n", "\n    "])
def test_a_pair_is_seen_in_a_table_of_numbered_lines(gap):
    rows = enumerate(["- name: DB_PASSWORD", f"  value: {SECRET}"], 12)

    assert not survives(
        gap.join(f'<tr>{gap}<td class="n">{n}</td>{gap}<td>{line}</td>{gap}</tr>' for n, line in rows)
    )


CHANGED = [
    "env:¶  - name: DB_PASSWORD¶    value: §¶  - name: PORT¶    value: 8080",
    "- name: DB_PASSWORD¶  value: §",
    '{¶  "name": "DB_PASSWORD",¶  "value": "§"¶}',
    '{¶  "Name": "/prod/db/password",¶  "Type": "SecureString",¶  "Value": "§"¶}',
    '{¶  "value": "§",¶  "name": "DB_PASSWORD"¶}',
    "- name: DB_PASSWORD_¤¶  value: §",
    "- name: DB_PASSWORD¶  type: kind¤¶  value: §",
    "db:¶  password: >-¶    §",
    "<key>ApiToken</key>¶<string>§</string>",
    "args:¶  - --password¶  - §",
]


def unified(old, new):
    return "\n".join(difflib.unified_diff(old, new, lineterm=""))


DIFFS = {
    "unified": unified,
    "numbered": lambda old, new: margin("{:4} ")(unified(old, new)),
    "searched": lambda old, new: margin("{}:")("\n" * 86 + unified(old, new)),
    "logged": lambda old, new: MARGINS["CI log"](unified(old, new)),
    "unfinished": lambda old, new: re.sub(
        r"(?m)^-.*(?=\n\+)", r"\g<0>\n\\ No newline at end of file", unified(old, new)
    ),
    "indented": lambda old, new: margin("      ")(re.sub(r"(?m)^[-+ ]", r"\g<0> ", unified(old, new))),
    "in context": lambda old, new: "\n".join(difflib.context_diff(old, new, lineterm="")),
    "angled": lambda old, new: re.sub(
        r"(?m)^[-+]", lambda mark: {"-": "< ", "+": "> "}[mark[0]], unified(old, new)
    ),
    "by word": lambda old, new: "\n".join(
        " ".join(
            a if a == b else f"[-{a}-]{{+{b}+}}"
            for a, b in zip(*map(re.compile(" ").split, lines), strict=True)
        )
        for lines in zip(old, new, strict=True)
    ),
}


@pytest.mark.parametrize("diff", DIFFS)
@pytest.mark.parametrize("form", CHANGED, ids=range(len(CHANGED)))
def test_a_diff_shows_neither_the_old_value_nor_the_new(form, diff):
    values = [f"secret7{noise(12)}", SECRET]
    old, new = (form.replace("§", value).replace("¤", str(n)).split("¶") for n, value in enumerate(values))

    for escape in (str, *ESCAPES.values()):
        cleaned = Redactor(Redaction()).clean(escape(DIFFS[diff](old, new)))

        assert [value for value in values if value[-8:] in cleaned] == [], cleaned


def test_a_diff_keeps_the_values_beside_a_secret():
    text = "\n".join(
        [
            " - name: DB_PASSWORD",
            "-  value: §",
            "+  value: §2",
            " - name: BUILD",
            "-  value: a81f03c7d2",
            "+  value: b92e14d8c3",
        ]
    )

    assert Redactor(Redaction()).clean(text.replace("§", SECRET)) == text.replace(
        "§2", "[REDACTED:secret-2]"
    ).replace("§", "[REDACTED:secret-1]")


@pytest.mark.parametrize(
    "text",
    [
        "privateKey: X509Certificate2",
        'password = "$DB_PASSWORD2"',
        'token: "$oauth2Token"',
        "  --password\n        Password of the account",
        "  value: a81f03c7d2e9\n  name: DB_PASSWORD\n  valueFrom: vault",
    ],
)
def test_what_only_resembles_such_a_form_stays(text):
    assert Redactor(Redaction()).clean(text) == text


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_secret_is_found_in_place_amid_ordinary_lines(escape):
    filler, form = "x = 1\n" * 100, MARGINS["Read"](f"env:\n- name: DB_PASSWORD\n  value: {SECRET}\nend")
    text = f"{filler}{ESCAPES[escape](form)}\n{filler}"

    cleaned = Redactor(Redaction()).clean(text)

    assert not survives(text)
    assert cleaned.startswith(filler)
    assert cleaned.endswith(filler)


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_known_value_goes_however_it_is_escaped(escape):
    redactor, value = Redactor(Redaction()), f'ä&{SECRET[:9]}/"<{SECRET[9:]}'
    redactor.clean(f"password: '{value}'")

    cleaned = redactor.clean(ESCAPES[escape](f"try {value} now"))

    assert cleaned.count("[REDACTED:secret-1]") == 1
    assert SECRET[:3] not in cleaned
    assert SECRET[-3:] not in cleaned


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("DB_\x1b[31mPASSWORD\x1b[m=§ ok", "DB_\x1b[31mPASSWORD\x1b[m=[REDACTED:secret-1] ok"),
        (r'"a:\/\/app:§@db\/x"', r'"a:\/\/app:[REDACTED:password-1]@db\/x"'),
        ("/in?to=mira%2Bgit%40corp.example&next=1", "/in?to=[REDACTED:email-1]&next=1"),
        ("password: &quot;§&quot;, §", "password: &quot;[REDACTED:secret-1]&quot;, [REDACTED:secret-1]"),
    ],
)
def test_only_the_value_goes(text, cleaned):
    assert Redactor(Redaction()).clean(text.replace("§", SECRET)) == cleaned


def test_each_row_of_a_table_is_judged_once_however_often_its_heading_repeats(monkeypatch):
    judged, judge = [], judging.is_listed_secret
    monkeypatch.setattr(judging, "is_listed_secret", lambda *pair: judged.append(pair) or judge(*pair))

    assert not survives("user,token\nann,none\n" * 50 + f"svc,{SECRET}\n")
    assert judged.count((b"token", b"none")) == 50


@pytest.mark.parametrize("local", ["zoë.x", "sean.o'x", "d’arcy", "zoe\u0308.x", "иван", "田中.taro", "Ñu_9"])
@pytest.mark.parametrize("around", ["<§>", "'§'", "b'§'", "1→§", "“§”"])
def test_the_whole_of_an_address_goes(local, around):
    for domain in ("corp.example", "münchen.example", "example.com"):
        cleaned = Redactor(Redaction()).clean(around.replace("§", f"{local}@{domain}"))

        assert cleaned == around.replace("§", "[REDACTED:email-1]")
