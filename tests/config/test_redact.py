import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackd.events.inbound import EVENT
from stackd.redact import MARK, holds_secret, redact, redact_event
from tests.support.secrets import VALUES, leaks, shapes

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lm9Xw4Rt8Vb3Nc6Hd1Jf5Gs0PaYe2Uo"
GITHUB = "ghp_" + RANDOM
JWT = f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"
LINE = (RANDOM + "+/" + RANDOM)[:64]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))

SECRETS = [
    ("git clone https://me:{}@example.com/a.git", "hunter2"),
    ("psql postgres://app:{}@db:5432/app", "p@ss:w0rd!"),
    ("redis://:{}@cache", "swordfish"),
    ("PGPASSWORD={} psql -c 'select 1'", "swordfish"),
    ("export DB_PASSWORD='{}' && make", "correct horse battery"),
    ("DB_PASS={}\nDB_HOST=db", "swordfish"),
    ("PASSWORD={} make", "pa$$w;rd&more"),
    ("PASSWORD={}", "mysecretpassword"),
    ("PASSWORD={}", "123456"),
    ("PASSWORD={}", "contraseña"),
    ("İİİ PASSWORD={} x", "hunter2"),
    ("TOKEN={} ./deploy", "abcdefgh"),
    ("AWS_SECRET_ACCESS_KEY={}", "wJal/K7MDENG+bPxRfiCY"),
    ("aws_secret_access_key = {}", "wJal/K7MDENG+bPxRfiCY"),
    ("STRIPE_KEY={}", RANDOM),
    ("host=db password={} user=app", "swordfish"),
    ("Server=db;Password={};Port=1", "Sw0rdfish"),
    ("curl 'https://x.test/?token={}&page=2'", "abc123def"),
    ("curl 'https://x.test/?key={}'", RANDOM),
    ('{{"password": "{}", "user": "a"}}', "swordfish"),
    (r'{{"cmd": "login \"apiKey\": \"{}\""}}', "swordfish"),
    ("connect(password='{}')", "swordfish"),
    ('api_key: str = "{}"', RANDOM),
    ("env['API_TOKEN'] = '{}'", "swordfish"),
    ("db:\n  password: {}\n  port: 1", "swordfish"),
    ("my password: {} thanks", "hunter2"),
    ("the password is {} for now", "hunter2"),
    ("PASSWORD='{}'", "(k9#Lm2!x"),
    ("//registry.example/:_authToken={}", RANDOM),
    ("deploy --password {} --fast", "swordfish"),
    ("deploy --api-key={}", "swordfish"),
    ("deploy --token {}", "abc123def"),
    ("mysql -u root -p{} app", "swordfish"),
    ("sshpass -p '{}' ssh box", "sword fish"),
    ("docker login -u me -p {} registry", "swordfish"),
    ("curl -s -u admin:{} https://x.test", "swordfish"),
    ("curl -H 'Authorization: Bearer {}' x", "opaquevalue"),
    ("Authorization: Basic {}", "dXNlcjpwYXNz=="),
    ('headers={{"Authorization": "{}"}}', RANDOM),
    ("curl -H 'X-Api-Key: {}' x", RANDOM),
    ("Cookie: session={}\nHost: x", f"{RANDOM}; theme=dark"),
    ("use {} for it", GITHUB),
    (r"first line\n{}\n", GITHUB),
    ("\x1b[31m{}\x1b[0m", GITHUB),
    ("key {}.", "sk-ant-api03-" + RANDOM),
    ("id {}", "AKIA" + "Q7ZK2LM9XW4RT8VB"),
    ("{}", "xoxb-" + "1234567890-" + RANDOM),
    ("got {}", JWT),
    (BEGIN + "{}" + END + "\nnext", f"\n{LINE}\n{LINE}\nab12==\n"),
    (BEGIN + "{}" + END, rf"\n{LINE}\n{LINE}\nab12==\n"),
    (BEGIN + "{}" + END, f"\n2| {LINE}\n3| {LINE}\n4| ab12==\n5| "),
    (BEGIN + "{}" + END, f"\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n{LINE}\n"),
    (BEGIN + "{}", f"\n{LINE}\n{LINE[:11]}"),
    (BEGIN + "{}… cut", f"\n{LINE[:20]}"),
    ("cut …{}" + END, f"{LINE[:11]}\n{LINE}\nab12==\n"),
]
HARMLESS = [
    "pytest -k test_password",
    "pytest tests/test_token.py::test_secret_key -q",
    "max_tokens=100",
    "MAX_TOKEN=100 make",
    "password: must be hashed",
    '{"password": "This field is required."}',
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "cache_key=9fceb02d0ae598e95dc970b74767f19372d61af8",
    "PGPASSWORD=$DB_PASSWORD psql",
    'API_KEY="${API_KEY:-}" npm test',
    "TOKEN=$(cat ~/.token) make",
    "API_KEY=test SECRET_KEY=dummy pytest",
    "postgres://app:$PASSWORD@db/app",
    "postgres://app:{password}@db/app",
    "http://localhost:3000?to=me@example.com",
    "ssh://git@example.com:22/a.git",
    "curl -H 'Authorization: Bearer $TOKEN' x",
    'curl -u "$USER:$PASS" x',
    "docker login --password-stdin",
    "docker run -u 1000:1000 -p 80:80 app",
    "mysql -u root -p app",
    "mkdir -p build && make",
    "use the --password flag",
    "usage: x [--token TOKEN] --api-key API_KEY",
    "def login(user, password: str, token: Token | None = None):",
    "connect(password=password, token=self.token, api_key=key)",
    "password = hash_password(raw)",
    "secret = os.environ['SECRET']",
    "const apiKey = process.env.API_KEY;",
    "if password == other:",
    "  password: string;",
    'input("Password: ")',
    'print("password: " + password + "!")',
    "token = 'identifier'",
    "def sign(self, secret=None):",
    "the password is 'wrong' and the token is sha256-signed",
    "grep '^JWT_SECRET=' .env | cut -d '=' -f 2",
    "OPENAI_API_KEY=sk-...",
    "password: '{{ vault_password }}'",
    "eos_token='</s>'",
    "PWD=/home/me/project2",
    "PASSWORD_FILE=/run/secrets/db",
    "--- PASS: TestLogin2 (0.00s)",
    "test_password: ok",
    "pip install sk-learn-contrib-lightning task-0123456789abcdefghij",
    "bearer authentication is on",
    'fields = ("username", "password", "email")',
    "request.POST.get('password', '')",
    '<input type="password" name="password" placeholder="Password" id="pw2">',
    '<label for="password">Your password</label>',
    "<password>${env.DB_PASSWORD}</password>",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db-secret\n "
    "     key: password",
    "password:\n  type: string\n  minLength: 12",
    "CREATE TABLE users (password VARCHAR(255) NOT NULL, token CHAR(64));",
    "ALTER USER bob PASSWORD EXPIRE;",
    "users are identified by email",
    "password reset",
    "Hash the password with argon2id, and sign the token with HS256.",
    "a1b2c3d Fix the password reset in auth2.py",
    "9fceb02d0ae598e95dc970b74767f19372d61af8  secrets/token.txt",
    f"golang.org/x/oauth2/jwt v0.8.0 h1:{RANDOM}=",
    f'"auth-token": {{"integrity": "sha512-{RANDOM}=="}}',
    f"token usage of session ses_{RANDOM}",
    f"public_key = {RANDOM}",
    "src/auth/password.py:1204:def:check:value",
    "src/hooks/useAuth2Token.ts",
    "https://github.com/a/b/blob/9fceb02d0ae598e95dc970b74767f19372d61af8/hooks/useThing2.ts",
    "git@github.com:someone2024/repo",
    "docker pull registry.example.com:5000/app:v1@sha256:9fceb02d0ae598e95dc970b74767f193",
    "docker run -u app -p 8080:80 image",
    "npm install auth0-js@9.28.0 jsonwebtoken@9",
    'echo "$TOKEN" | docker login --password-stdin',
    "echo y | sudo apt install x",
    "pytest -q -k test_login2 -p no:cacheprovider tests/test_password.py",
    "2031-01-02T03:04:05Z password changed at 12:30:45",
    "\x1b[32mPASS\x1b[0m tests/auth2.test.ts",
    "\x1b[1mpassword\x1b[0m=\x1b[90mnull\x1b[0m",
    f"grep -r -- '{BEGIN}' .",
    f"-----BEGIN PUBLIC KEY-----\n{LINE}\n-----END PUBLIC KEY-----",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_the_secret_goes_and_the_rest_stays(template, secret):
    clean = template.format(MARK)
    assert redact(template.format(secret)) == clean
    assert redact(clean) == clean
    assert holds_secret(template.format(secret))
    assert holds_secret(clean)


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("name", shapes())
def test_no_shape_of_secret_leaks(name, kind):
    assert [shape for shape in shapes()[name] if leaks(redact, shape, VALUES[kind])] == []


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_secrets_stays(text):
    assert redact(text) == text
    assert not holds_secret(text)


PIECES = [*(t.format(s) for t, s in SECRETS), *HARMLESS, *"=:'\" \n\\@", MARK, BEGIN, END, LINE]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join))
def test_a_second_pass_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "unit",
    [
        *("token=", "password='", "://a:", "eyJ", "-eyJ", "sk-", "curl -u ", BEGIN, END, " "),
        *(
            "<password>",
            "password,pw\n",
            "\x1b[",
            "key%3D",
            "echo a|",
            "insert into a(pw) values('",
        ),
    ],
)
def test_near_misses_are_read_to_their_end(unit):
    assert redact(unit * (2**16 // len(unit)) + f"\n{GITHUB}").endswith(MARK)


def event(kind, **fields):
    return EVENT.validate_python(
        {"type": kind, "id": "e", "project": "/p", "session": "s"} | fields
    )


@pytest.mark.parametrize(
    "made",
    [
        event("session.opened", env={"STACK_CHECK": f"x {GITHUB}", "STACK_API_KEY": RANDOM}),
        event("user.message", text=GITHUB),
        event("step.finished", tool="bash", input=GITHUB, output=GITHUB, paths=[GITHUB]),
        event("todos.updated", todos=[{"text": GITHUB, "status": "pending"}]),
        event("tool.called", name="x", args={"children": [{"results": GITHUB}], GITHUB: 1}),
        event("turn.ended", turn="t", text=GITHUB, error=GITHUB),
        event("check.finished", ref="r", command=GITHUB, status="failed", output=GITHUB),
        event(
            "request.building",
            last="k",
            messages=[{"key": "k", "role": "user", "size": 1, "text": GITHUB}],
        ),
        event("frames.imported", frames=[{"sessionID": "a", "decisions": [GITHUB]}]),
    ],
    ids=lambda made: made.type,
)
def test_no_field_of_an_event_keeps_a_secret(made):
    clean = redact_event(made).model_dump_json()
    assert RANDOM not in clean
    assert MARK in clean
    assert EVENT.validate_json(clean).type == made.type
    assert RANDOM in made.model_dump_json()


def test_ids_and_fingerprints_stay():
    ids = {"id": GITHUB, "session": GITHUB, "call": GITHUB, "files": GITHUB}
    made = event("tool.called", name="x", args={"sessionID": GITHUB}, **ids)
    assert json.dumps(redact_event(made).model_dump()).count(GITHUB) == 5
