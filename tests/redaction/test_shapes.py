"""What the rules recognise, and what they must leave alone."""

import base64
import json

import pytest

from agent_history_ingest.machine.config import Redaction
from agent_history_ingest.model.errors import BadInputError
from datasette_agent_history.redaction.redactor import Redactor
from invented import ALNUM, HEX, UPPER, github_token, noise, password

PREFIXES = {
    **{"sk-ant-api03-": 93, "sk-ant-oat01-": 93, "sk-proj-": 120, "sk-": 48, "sk-or-v1-": 64, "AIza": 35},
    **{"ya29.": 90, "GOCSPX-": 28, "ghp_": 36, "gho_": 36, "ghs_": 36, "github_pat_": 82, "glpat-": 20},
    **{"xoxb-": 50, "xapp-1-": 50, "sk_live_": 24, "rk_test_": 24, "whsec_": 32, "npm_": 36, "pypi-Ag": 90},
    **{"dckr_pat_": 27, "hf_": 34, "gsk_": 52, "r8_": 37, "xai-": 80, "pplx-": 48, "dop_v1_": 64, "hvs.": 90},
    **{"shpat_": 32, "lin_api_": 40, "sntrys_": 60, "ntn_": 46, "tskey-auth-": 40, "ATATT3": 180, "sbp_": 40},
    **{"AKCp": 69, "PMAK-": 59, "dp.pt.": 43, "glsa_": 41, "123456789:AA": 33, "cio": 32, "tvly-": 32},
}
KEYS = [
    *(prefix + noise(length) for prefix, length in PREFIXES.items()),
    *(prefix + noise(16, UPPER) for prefix in ("AKIA", "ASIA")),
    *(prefix + noise(length, HEX) for prefix, length in (("dapi", 32), ("SK", 32), ("rubygems_", 48))),
    f"SG.{noise(22)}.{noise(43)}",
    f"eyJ{noise(33)}.eyJ{noise(70)}.{noise(43)}",
]
SURROUNDINGS = [
    "§",
    "use §.",
    '"a\\n§\\n"',
    "?q=a%20§&b",
    "(§)",
    "`§`",
    "x_§ y",
    "鍵は§です",
    "\x1b[32m§\x1b[0m",
]
CONTEXTS = r"""
DB_PASSWORD=§
export STRIPE_SECRET="§"
PGPASSWORD=§ psql -h db
MYSQL_PWD='§'
SMTP_PASS=§
ADMIN_PW=§
SECRET_KEY_BASE=§
API_KEY_BILLING=§
HASH_SALT=§
AZURE_PAT=§
REDIS_AUTH=§
SERVICE_TOKEN=§
MAPS_KEY=§
     3→DB_PASSWORD=§
+DB_PASSWORD=§
$env:API_KEY = "§"
set DB_PASSWORD=§
ENV API_TOKEN §
docker run -e POSTGRES_PASSWORD=§ postgres
aws_secret_access_key = §
aws configure set aws_secret_access_key §
spring.datasource.password=§
//registry.example.com/:_authToken=§
{"password": "§"}
{"clientSecret":"§","a":1}
{'api_key': '§'}
{"name": "DB_PASSWORD", "value": "§"}
<add key="ApiKey" value="§" />
<password>§</password>
<server password="§"/>
  password: §
  client_secret: "§" # production
  - name: DB_PASSWORD¶    value: §
  password: |¶    §
const apiKey = `§`;
password: str = "§"
token := "§"
'password' => '§',
os.environ["API_KEY"] = "§"
os.getenv("DB_PASSWORD", "§")
define('DB_PASSWORD', '§');
connect(host="db", password="§")
source.setPassword("§");
requests.get(url, auth=("svc", "§"))
deploy --password §
deploy --api-key=§ --force
deploy --token "§"
mysql -u root -p§ shop
sshpass -p § ssh box
redis-cli -h cache -a §
docker login -u svc -p § registry
echo § | docker login --password-stdin
gh secret set DEPLOY --body "§"
openssl rsa -passin pass:§
keytool -storepass §
curl -u svc:§ https://example.com
curl -H "X-Api-Key: §"
curl -H "PRIVATE-TOKEN: §"
Authorization: Bearer §
Authorization: Basic §
proxy-authorization: token §
{"Authorization": "Bearer §"}
Cookie: theme=dark; sid=§
Set-Cookie: session=§; Path=/; HttpOnly
postgres://svc:§@db.internal:5432/shop
mongodb+srv://svc:§@cluster.example.net/
redis://:§@cache:6379
amqps://me@corp.example:§@broker/
https://oauth2:§@git.example.com/a.git
https://example.com/a?access_token=§&page=2
jdbc:mysql://db/shop?user=svc&password=§&ssl=true
jdbc:oracle:thin:svc/§@db:1521
svc:§@tcp(db:3306)/shop
Server=db;User Id=svc;Password=§;Encrypt=true
AccountName=a;AccountKey=§;EndpointSuffix=b
db.internal:5432:shop:svc:§
machine example.com login svc password §
CREATE USER svc WITH PASSWORD '§';
requirepass §
The password is §.
**Password:** `§`
API key: §
| Password | § |
""".strip().splitlines()
ORDINARY = r"""
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
"integrity": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="
id = "123e4567-e89b-12d3-a456-426614174000"
key: 123e4567-e89b-12d3-a456-426614174000
cache_key = "9fceb02d0ae598e95dc970b74767f19372d61af8"
AbstractSingletonProxyFactoryBeanDefinitionParser
test_that_the_password_reset_token_expires_after_24_hours
toolu_01A09q90qw90lq917835lq9 msg_013Zva2CMHLNnXjNJJKqJ2EF
task-runner-for-the-nightly-integration-build
password = get_password()
password = request.form["password"]
self.password = password
connect(user=user, password=password)
def login(password: str, token: Optional[str] = None):
api_key = os.environ["API_KEY"]
os.getenv("API_KEY", default_key)
const token = await getToken();
apiKey: process.env.API_KEY,
password: string;
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD=$PASSWORD
token: ${{ secrets.GITHUB_TOKEN }}
API_KEY=<your key>
API_KEY=your-key-here
API_KEY_ID=a1b2c3d4e5f6a7b8
PASSWORD_FILE=/run/secrets/db1password22
Authorization: Bearer $TOKEN
authorization = base64.decodebytes(header)
postgres://svc:${PASSWORD}@db/shop
max_tokens: 4096, input_tokens=123456789012
USE_AUTH=enabled
sorted(rows, key=len)
--password PASSWORD
--token-file ./token
The password is required.
PWD=/work/shop
http://localhost:8080/a@b
git@github.com:acme/shop.git
npm install react@18.2.0 @types/node
logo@2x.png
@pytest.fixture
src/pages/home/index.tsx
12 passed, 1 failed
privateKey: Uint8Array
function sign(secretKey: Ed25519PrivateKey, token: Base64String): void
password: Option<String>,
secret: [u8; 32],
--- PASS: TestCart2Total/#00 (0.01s)
--pass: #22aa66;
"test-pass": "Tests pass but one of them is skipped"
API_KEY=shop_xxxxx
export GH_TOKEN="github_pat_xxxxxxxxxxxxxxxxxxxxxxxx"
SECRET_KEY=sk-...
"client_secret": "REDACTED"
MAPS_API_KEY=test-key
apiKey: 'dummy'
--api-key requires a value
fields = ["password", "username"]
("token", "utf-8")
API_TOKEN=os.environ.get(NAME)
git config user.email test@example.com
Co-authored-by: Bot <no-reply@corp.example>
url.git@github.com:acme/.insteadOf
""".strip().splitlines()
BEGIN, END = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
BODY = [noise(64, ALNUM + "+/", seed) for seed in "abc"]
PEM = [BEGIN, *BODY, END]


def clean(text, **settings):
    return Redactor(Redaction(**settings)).clean(text)


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:6])
def test_a_key_is_known_by_its_shape_alone(key):
    assert [around for around in SURROUNDINGS if key[-12:] in clean(around.replace("§", key))] == []


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_value_is_known_by_its_surroundings_and_then_anywhere(context):
    text = context.replace("§", password()).replace("¶", "\n")
    for form in (text, f"before\n{text}\nafter", json.dumps({"output": f"before\n{text}\nafter"})):
        redactor = Redactor(Redaction())
        assert password() not in redactor.clean(form), form
        assert password() not in redactor.clean(f"Try {password()} again"), form


@pytest.mark.parametrize(
    "value", ["p@ss:w0rd!#x", "correct horse battery", "sunflower", "48151623", "pä55wörd"]
)
def test_a_password_need_not_look_random(value):
    for text in (f'PASSWORD="{value}"', f'{{"password": "{value}"}}', f"password: '{value}'"):
        assert clean(text) == text.replace(value, "[REDACTED:secret-1]")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(PEM),
        "\r\n".join(PEM[:-1]),
        "\n".join(PEM[1:]),
        " ".join(PEM),
        json.dumps({"private_key": "\n".join(PEM)}),
        json.dumps("\n".join(PEM[:-1])),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate(PEM)),
        "\n".join(f"{number}\t{line}" for number, line in enumerate(PEM[:-1])),
        "\n".join(f"-{line}" for line in PEM[:-1]),
        "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00FF", "", *BODY]),
        "\n".join(["Private-Lines: 3", *BODY]),
    ],
    ids=range(11),
)
def test_every_line_of_a_private_key_goes(text):
    redactor = Redactor(Redaction())
    cleaned = redactor.clean(text) + redactor.clean(f"Its second line is {BODY[1]}")

    assert [line for line in BODY if line[:20] in cleaned or line[-20:] in cleaned] == []


def test_encoded_forms_go_too():
    redactor = Redactor(Redaction())
    basic = base64.b64encode(f"svc:{password()}".encode()).decode()
    redactor.clean(f"Authorization: Basic {basic}\nmysql://svc:s3%40cr%21et9@db/")

    assert redactor.clean(f"{password()} s3@cr!et9") == "[REDACTED:authorization-1] [REDACTED:password-1]"
    assert clean(base64.b64encode("\n".join(PEM).encode()).decode()) == "[REDACTED:private-key-1]"


@pytest.mark.parametrize("text", ORDINARY)
def test_code_identifiers_and_hashes_stay(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("Author: <mira.k+git@corp.example>", "Author: <[REDACTED:email-1]>"),
        ("/home/mirak/shop, says mirak", "/home/[REDACTED:user-1]/shop, says [REDACTED:user-1]"),
        ("/Users/mira.k/a -Users-mira-k-a", "/Users/[REDACTED:user-1]/a -Users-[REDACTED:user-1]-a"),
        ("projects/-home-mirak-shop/", "projects/-home-[REDACTED:user-1]-shop/"),
        ("C--Users-mirak-shop", "C--Users-[REDACTED:user-1]-shop"),
        (r"C:\Users\Mira Kovac\shop", r"C:\Users\[REDACTED:user-1]\shop"),
        (r"C:\\Users\\mirak\\shop", r"C:\\Users\\[REDACTED:user-1]\\shop"),
        ("mirak@thinkbox:~$ ls", "[REDACTED:user-1]@[REDACTED:host-1]:~$ ls"),
        ("/Users/All Users, and all else", "/Users/[REDACTED:user-1] Users, and all else"),
        ("/home/runner/work, /Users/me/a", "/home/runner/work, /Users/me/a"),
        ("/home/dan/a is redundant", "/home/[REDACTED:user-1]/a is redundant"),
    ],
)
def test_people_and_machines(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize("value", ["test", "postgres", "Incorrect", "abc"])
def test_an_ordinary_password_goes_only_where_it_is_one(value):
    assert clean(f'PASSWORD="{value}" and {value}') == f'PASSWORD="[REDACTED:secret-1]" and {value}'


def test_a_placeholder_says_only_the_kind_and_the_order():
    first, second = github_token("a"), github_token("b")
    cleaned = "[REDACTED:github-token-1] [REDACTED:github-token-2] [REDACTED:github-token-1]"

    assert clean(f"{first} {second} {first}") == clean(f"{second} {first} {second}") == cleaned
    assert clean(cleaned) == cleaned


def test_the_configs_own_rules():
    settings = {
        "patterns": (r"ticket (T-\d+)",),
        "literals": ("Bluebird",),
        "exceptions": ("help@corp.example",),
    }

    assert clean("bluebird: ticket T-12, T-12, help@corp.example", **settings) == (
        "[REDACTED:custom-1]: ticket [REDACTED:custom-2], [REDACTED:custom-2], help@corp.example"
    )
    with pytest.raises(BadInputError, match=r"redact\.patterns"):
        clean("", patterns=("(?<=a)b",))


@pytest.mark.parametrize("unit", ["a", "key=", "password ", "://a:", "a@", "/home/", f"{BEGIN}\n"])
def test_a_secret_is_found_after_long_repetitive_text(unit):
    token = "ghp_" + "R8x2Kq7LmN4pZw9Tb6Vc3Yd5Hf1Js0Ga8Ue2"

    assert token not in clean(f"{unit * (100_000 // len(unit))}\n{token}")
