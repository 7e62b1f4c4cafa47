"""The ordinary ways to write a secret down, and code that only looks like them."""

import base64
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from breakswhen.secrets import MASK, Masker, find_secrets, providers

mask = Masker().mask
GENERATED = "".join(filter(str.isalnum, base64.b64encode(random.Random(3).randbytes(300)).decode()))
KEYS = [GENERATED[:32], random.Random(4).randbytes(16).hex(), f"{GENERATED[40:50]}.{GENERATED[50:70]}~x"]
PASSWORDS = ["Winter" + "2031!", "hunter" + "22", "Tr0ub4" + "dor&3", "p@ss" + "W0rd#9", *KEYS]

FOR_ANY_WORD = r"""
password = "§"
self.db_password: str = '§'
dbPassword := "§"
var adminPassword string = "§"
const PASSWORD: &str = "§";
static char password[] = "§";
#define WIFI_PASSWORD "§"
'password' => '§',
config["smtp_pass"] = "§"
{"user": "app", "password": "§"}
    "conn = connect(password=\"§\")\n",
connect(host="db", passwd="§")
if (password === "§") {
if (password.equals("§")) {
source.setPassword("§");
storePassword "§"
password = SecretStr("§")
secret := []byte("§")
password = os.getenv("DB_PASSWORD", "§")
os.environ.get("DB_PASS") or "§"
const pw = process.env.DB_PASSWORD || '§';
ENV.fetch("DB_PASSWORD") { "§" }
define('DB_PASSWORD', '§');
props.put("password", "§");
parser.add_argument("--password", default="§")
password: str = Field(default="§")
SECRET_KEY = (⏎    "§"⏎)
password =⏎    "§"
  password: §
  password: §  # rotate
  password: >-⏎    §
      POSTGRES_PASSWORD: §
      - MYSQL_ROOT_PASSWORD=§
- name: DB_PASSWORD⏎  value: §
{"name": "DB_PASSWORD", "value": "§"}
variable "db_password" {⏎  type = string⏎  default = "§"⏎}
spring.datasource.password=§
password = §
export DB_PASSWORD=§
PGPASSWORD=§ psql -h db
ENV DB_PASSWORD=§
ENV DB_PASSWORD §
: "${DB_PASSWORD:-§}"
password: ${DB_PASSWORD:§}
$env:DB_PASSWORD = "§"
ConvertTo-SecureString "§" -AsPlainText -Force
deploy --password § --verbose
deploy --password=§
run(["deploy", "--password", "§"])
mysql -u root -p§ shop
sshpass -p '§' ssh host
docker login -u ci -p § registry
redis-cli -h cache -a § ping
curl -u admin:§ https://host
echo "§" | docker login --password-stdin
echo 'root:§' | chpasswd
requirepass §
machine host login ci password §
CREATE USER app WITH PASSWORD '§';
CREATE USER 'app'@'%' IDENTIFIED BY '§';
<password>§</password>
<add key="SmtpPassword" value="§" />
<property name="password">§</property>
<Resource username="app" password="§"/>
<key>Password</key>⏎<string>§</string>
Server=db;User Id=sa;Password=§;Encrypt=true
requests.get(url, auth=("admin", "§"))
smtp.login("ci@host.test", "§")
new NetworkCredential("ci", "§")
DriverManager.getConnection(url, "app", "§");
jwt.sign({ id }, "§")
public string Password { get; set; } = "§";
if ("§".equals(password)) {
user, password = "admin", "§"
INSERT INTO users (name, password) VALUES ('admin', '§');
<property><name>db.password</name><value>§</value></property>
DRIVER={x};UID=sa;PWD=§;
amqp://app:§@queue:5672/
app:§@tcp(db:3306)/shop
"""
FOR_KEYS = r"""
api_key: §
KEY = "§"
STRIPE_KEY_LIVE=§
X-Api-Key: §
curl -H "Authorization: Bearer §" https://host
headers = {"Authorization": "Token §"}
request.Header.Set("X-Auth-Token", "§")
Cookie: sessionid=§; theme=dark
https://host/v1?q=1&access_token=§&page=2
jdbc:postgresql://db/shop?user=app&password=§
//registry.test/:_authToken=§
<string name="maps_api_key">§</string>
"""
CODE = r"""
password = request.form["password"]
password = getpass("Password: ")
password = hashed
password = new_password2
connect(password=password, token=args.token)
    password: str
    password: Optional[str] = None
  password: string;
  password: hashedPassword,
self.password = settings.DB_PASSWORD
password: ${DB_PASSWORD}
password: "{{ vault_db_password }}"
password: !vault |
token: ${{ secrets.DEPLOY_TOKEN }}
export DB_PASSWORD=$DB_PASSWORD
PASSWORD="$(cat /run/secrets/db)"
password = "<your password>"
password = f"{prefix}-{suffix}"
query = "password=" + password + "&user=" + user
query = "UPDATE users SET password = %s WHERE id = %s"
FIELDS = ("password", "email")
PASSWORD_FIELD = "user_pass"
password_file = "/run/secrets/db"
{"password": "Enter your password"}
secret = get_secret("billing-prod")
token_type = "refresh"
sorted(rows, key=operator.itemgetter(1))
cache_key = "user:1234:profile"
RegOpenKeyEx = win32api.RegOpenKeyEx
secretName: tls-wildcard-2031
mysql -u root -p shop
    pub secret_key: Secp256k1SecretKey,
image: host.test/external-secrets:v0.9.8-ubi
url: postgresql://{{ .user }}:{{ .password }}@db/shop
case "${DB_PASSWORD:+is-set}" in
docker run -u 1000:1000 -p 8080:80 app
"""


def forms(table):
    return [form.replace("⏎", "\n") for form in table.strip("\n").split("\n")]


def numbered(text):
    return "".join(f"{number}+{line}\n" for number, line in enumerate(text.split("\n"), 9))


@pytest.mark.parametrize(
    ("form", "values"),
    [(form, ["marma" + "lade", *PASSWORDS]) for form in forms(FOR_ANY_WORD)]
    + [(form, KEYS) for form in forms(FOR_KEYS)],
)
def test_the_value_goes_and_all_else_stays(form, values):
    for ending in ("\n", "\r\n"):
        text = f"{form}\n".replace("\n", ending)
        masked = text.replace("§", MASK)
        assert {value: mask(text.replace("§", value)) for value in values} == dict.fromkeys(values, masked)
        assert mask(numbered(masked)) == numbered(masked)


@pytest.mark.parametrize("code", forms(CODE))
def test_references_placeholders_and_labels_stay(code):
    assert (mask(code), mask(numbered(code))) == (code, numbered(code))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from([*forms(FOR_ANY_WORD), *forms(CODE), "\n", '"', " ", *PASSWORDS]), max_size=6)
)
def test_any_mixture_keeps_its_lines_and_is_masked_once(parts):
    text = "".join(parts).replace("§", PASSWORDS[0])
    masked = mask(text)
    assert (mask(masked), masked.count("\n")) == (masked, text.count("\n"))


def sample(shape):
    """A token of the first shape that the pattern allows."""
    chance = random.Random(shape)

    def run(match):
        allowed = [each for each in map(chr, range(48, 123)) if each.isalnum() and re.match(match[1], each)]
        return "".join(chance.choices(allowed, k=int(match[2] or 12)))

    shape = re.sub(r"\(\?:([^|()]*)[^()]*\)\?", "", shape)
    while "(?:" in shape:
        shape = re.sub(r"\(\?:([^|()]*)[^()]*\)", r"\1", shape)
    shape = re.sub(r"(\[[^]]+\]|\\[wd])(?:\{(\d+)[\d,]*\}|\+)", run, shape.split("|")[0])
    return (
        re.sub(r"\[(.)[^]]*\]\??", r"\1", shape)
        .replace("\\d", "1")
        .replace("=*", "")
        .translate({92: "", 63: ""})
    )


@pytest.mark.parametrize("kind", providers.REPORTED)
def test_each_providers_token_is_named_wherever_it_stands(kind):
    token = sample(providers.REPORTED[kind])
    for form in ("§", 'API_TOKEN = "§"', "https://ci:§@host/repo", r"first\n§\n", "\x1b[32m§"):
        assert [secret.kind for secret in find_secrets(form.replace("§", token))] == [kind]
        assert mask(form.replace("§", token)) == form.replace("§", MASK)


@pytest.mark.parametrize("width", [76, 10_000])
@pytest.mark.parametrize("offset", [0, 20, 36])
def test_a_picture_that_happens_to_hold_a_keys_prefix_is_left_alone(width, offset):
    noise = base64.b64encode(random.Random(5).randbytes(600)).decode()
    picture = f"{noise[: 151 + offset]}/AI" + f"za{GENERATED[:35]}+{noise[200:]}"
    text = "\n".join(picture[start : start + width] for start in range(0, len(picture), width))
    assert (mask(text), list(find_secrets(text))) == (text, [])


def test_a_variable_that_holds_an_ordinary_name_masks_nothing():
    masker = Masker.for_environment({"SONAR_PROJECT_KEY": "billing_service", "DEPLOY_KEY": KEYS[0]})
    assert masker.mask(f"import billing_service  # {KEYS[0]}") == f"import billing_service  # {MASK}"
