"""Generate a benchmark of made-up secrets and look-alikes in agent-harness files (model-labelled).

Usage: python benchmarks/guard_corpus.py OUT_DIR --seed N

Writes OUT_DIR/cases/NNNN.ext, one case each, and OUT_DIR/labels.json. File names
say nothing about the label. Every value comes from the seeded generator: none was
ever issued. Keep the output out of git, and never scan it with verification on.
"""

import argparse
import base64
import json
import random
import string
import textwrap
import uuid
import zlib
from pathlib import Path
from urllib.parse import quote

DIGITS, UPPER, LOWER = string.digits, string.ascii_uppercase, string.ascii_lowercase
BASE62 = DIGITS + UPPER + LOWER
URLSAFE = BASE62 + "-_"
HEX = DIGITS + "abcdef"
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
rng = random.Random()


# ---------------------------------------------------------------- random parts


def rand(length, alphabet=BASE62):
    return "".join(rng.choices(alphabet, k=length))


def b64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def b64url(data):
    return b64(data).replace("+", "-").replace("/", "_").rstrip("=")


def blob(size):
    return b64(rng.randbytes(size))


def uuid4():
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def with_crc(prefix, length=30):
    """GitHub and npm: the body, then its CRC-32 as six base-62 digits."""
    body = rand(length)
    crc = zlib.crc32(body.encode())
    return prefix + body + "".join(BASE62[crc // 62**i % 62] for i in range(5, -1, -1))


def bech32(label):
    """age: 32 random bytes with a valid Bech32 checksum."""
    bits = rng.getrandbits(256) << 4
    data = [bits >> shift & 31 for shift in range(255, -1, -5)]
    state = 1
    for value in [ord(c) >> 5 for c in label] + [0] + [ord(c) & 31 for c in label] + data + [0] * 6:
        top, state = state >> 25, (state & 0x1FFFFFF) << 5 ^ value
        for i, g in enumerate((0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)):
            state ^= g if top >> i & 1 else 0
    data += [(state ^ 1) >> shift & 31 for shift in range(25, -1, -5)]
    return label + "1" + "".join(BECH32[d] for d in data)


def jwt(**claims):
    parts = ({"alg": "HS256", "typ": "JWT"}, {**claims, "iat": rng.randrange(17 * 10**8, 18 * 10**8)})
    head, body = (b64url(json.dumps(p, separators=(",", ":"))) for p in parts)
    return f"{head}.{body}.{b64url(rng.randbytes(32))}"


def armour(label, data, width=64):
    return "\n".join([f"-----BEGIN {label}-----", *textwrap.wrap(b64(data), width), f"-----END {label}-----"])


def private_key(kind=""):
    """Right header bytes, random remainder: looks like a key but does not parse as one."""
    head, size, width = {
        "": ("308204bd020100300d06092a864886f70d0101010500048204a7", 1191, 64),
        "RSA ": ("308204a30201000282010100", 1179, 64),
        "EC ": ("30770201010420", 114, 64),
        "OPENSSH ": (b"openssh-key-v1\0\0\0\0\4none\0\0\0\4none\0\0\0\0\0\0\0\1".hex(), 210, 70),
    }[kind]
    return armour(kind + "PRIVATE" + " KEY", bytes.fromhex(head) + rng.randbytes(size), width)


def openai(kind, half):
    alphabet = URLSAFE if kind else BASE62
    return f"sk-{kind}{rand(half, alphabet)}{b64('OpenAI')}{rand(half, alphabet)}"


def password():
    """Half from a password manager, half the way people invent them."""
    if rng.random() < 0.5:
        return rand(5) + rand(1, DIGITS) + rand(1, "!#%*-_") + rand(1, UPPER) + rand(rng.randint(4, 10))
    word = "".join(rand(1, "bdgklmnprstvz") + rand(1, "aeiou") for _ in range(rng.randint(3, 4)))
    return word.title() + rand(rng.randint(2, 4), DIGITS) + rng.choice(["", "!", "#"])


def host():
    return f"{rng.choice(['db', 'nas', 'app'])}-{rand(4, LOWER)}.internal"


def ssh_public():
    return "ssh-ed25519 " + b64(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + rng.randbytes(32))


# ---------------------------------------------------------------- positives

# family: (variable name, maker). The variable's first word names the service in prose.
TOKENS = {
    "anthropic_api": ("ANTHROPIC_API_KEY", lambda: "sk-ant-" + "api03-" + rand(93, URLSAFE) + "AA"),
    "anthropic_admin": ("ANTHROPIC_ADMIN_KEY", lambda: "sk-ant-" + "admin01-" + rand(93, URLSAFE) + "AA"),
    "anthropic_oauth": ("CLAUDE_CODE_OAUTH_TOKEN", lambda: "sk-ant-" + "oat01-" + rand(93, URLSAFE) + "AA"),
    "anthropic_refresh": ("CLAUDE_REFRESH_TOKEN", lambda: "sk-ant-" + "ort01-" + rand(93, URLSAFE) + "AA"),
    "openai_legacy": ("OPENAI_API_KEY", lambda: openai("", 20)),
    "openai_project": ("OPENAI_API_KEY", lambda: openai("proj-", 74)),
    "openai_service": ("OPENAI_API_KEY", lambda: openai("svcacct-", 74)),
    "google_ai": ("GEMINI_API_KEY", lambda: "AIza" + "Sy" + rand(1, "ABCD") + rand(32, URLSAFE)),
    "google_oauth_client": ("GOOGLE_CLIENT_SECRET", lambda: "GOCSPX-" + rand(28, URLSAFE)),
    "openrouter": ("OPENROUTER_API_KEY", lambda: "sk-or-" + "v1-" + rand(64, HEX)),
    "deepseek": ("DEEPSEEK_API_KEY", lambda: "sk-" + uuid4().replace("-", "")),
    "groq": ("GROQ_API_KEY", lambda: "gsk_" + rand(20) + "WGdy" + "b3FY" + rand(24)),
    "xai": ("XAI_API_KEY", lambda: "xai-" + rand(80)),
    "perplexity": ("PERPLEXITY_API_KEY", lambda: "pplx-" + rand(48)),
    "huggingface": ("HF_TOKEN", lambda: "hf_" + rand(34, UPPER + LOWER)),
    "replicate": ("REPLICATE_API_TOKEN", lambda: "r8_" + rand(37)),
    "mistral": ("MISTRAL_API_KEY", lambda: rand(32)),
    "tavily": ("TAVILY_API_KEY", lambda: "tvly-" + rng.choice(["", "dev-"]) + rand(32)),
    "context7": ("CONTEXT7_API_KEY", lambda: "ctx7sk-" + uuid4()),
    "firecrawl": ("FIRECRAWL_API_KEY", lambda: "fc-" + uuid4().replace("-", "")),
    "brave": ("BRAVE_API_KEY", lambda: "BSA" + rand(28, URLSAFE)),
    "exa": ("EXA_API_KEY", uuid4),
    "dashscope": ("DASHSCOPE_API_KEY", lambda: "sk-" + rand(32, HEX)),
    "zhipu": ("ZHIPU_API_KEY", lambda: rand(32, HEX) + "." + rand(16)),
    "moonshot": ("MOONSHOT_API_KEY", lambda: "sk-" + rand(48)),
    "yandex_api": ("YANDEX_API_KEY", lambda: "AQVN" + rand(36, URLSAFE)),
    "yandex_oauth": ("YANDEX_OAUTH_TOKEN", lambda: "y0_" + rand(55, URLSAFE)),
    "yandex_iam": ("YANDEX_IAM_TOKEN", lambda: f"t1.{rand(120, URLSAFE)}.{rand(86, URLSAFE)}"),
    "github_classic": ("GITHUB_TOKEN", lambda: with_crc("ghp_")),
    "github_oauth": ("GITHUB_TOKEN", lambda: with_crc("gho_")),
    "github_fine_grained": ("GITHUB_TOKEN", lambda: "github_" + f"pat_11{rand(20)}_{rand(59)}"),
    "gitlab": ("GITLAB_TOKEN", lambda: "glpat-" + rand(20, URLSAFE)),
    "slack_bot": ("SLACK_BOT_TOKEN", lambda: "xoxb-" + f"{rand(13, DIGITS)}-{rand(13, DIGITS)}-{rand(24)}"),
    "slack_user": (
        "SLACK_USER_TOKEN",
        lambda: "xoxp-" + "-".join([rand(13, DIGITS) for _ in range(3)] + [rand(32, HEX)]),
    ),
    "telegram_bot": (
        "TELEGRAM_BOT_TOKEN",
        lambda: f"{rng.randrange(5 * 10**9, 9 * 10**9)}:AA{rand(33, URLSAFE)}",
    ),
    "discord_bot": (
        "DISCORD_BOT_TOKEN",
        lambda: f"{b64url('1' + rand(18, DIGITS))}.G{rand(5, URLSAFE)}.{rand(38, URLSAFE)}",
    ),
    "notion": ("NOTION_TOKEN", lambda: "ntn_" + rand(11, DIGITS) + rand(35)),
    "notion_legacy": ("NOTION_TOKEN", lambda: "secret_" + rand(43)),
    "linear": ("LINEAR_API_KEY", lambda: "lin_" + "api_" + rand(40)),
    "atlassian": ("JIRA_API_TOKEN", lambda: "ATATT" + f"3xFfGF0{rand(171, URLSAFE)}={rand(8, HEX).upper()}"),
    "sentry": ("SENTRY_AUTH_TOKEN", lambda: "sntryu_" + rand(64, HEX)),
    "supabase_pat": ("SUPABASE_ACCESS_TOKEN", lambda: "sbp_" + rand(40, HEX)),
    "supabase_secret": ("SUPABASE_SECRET_KEY", lambda: "sb_" + f"secret_{rand(22)}_{rand(8)}"),
    "stripe": ("STRIPE_SECRET_KEY", lambda: "sk_" + "live_51" + rand(97)),
    "azure_client": ("AZURE_CLIENT_SECRET", lambda: rand(3) + "8Q~" + rand(34, URLSAFE + ".~")),
    "cloudflare": ("CLOUDFLARE_API_TOKEN", lambda: rand(40, URLSAFE)),
    "tailscale": (
        "TAILSCALE_AUTH_KEY",
        lambda: "tskey-" + f"{rng.choice(['auth', 'api'])}-k{rand(11)}CNTRL-{rand(33)}",
    ),
    "age": ("AGE_KEY", lambda: bech32("age-secret-" + "key-").upper()),
    "npm": ("NPM_TOKEN", lambda: with_crc("npm_")),
    "pypi": (
        "PYPI_TOKEN",
        lambda: "pypi-" + "AgEIcHlwaS5vcmcC" + b64url(b"$" + uuid4().encode() + rng.randbytes(80)),
    ),
    "jwt": ("HASS_TOKEN", lambda: jwt(iss=rand(32, HEX))),
}

# Secrets that bring their own context, or span lines.
BLOCKS = {
    "aws_pair": lambda: (
        f"aws_access_key_id = AKIA{rand(16, UPPER + '234567')}\naws_secret_access_key = {blob(30)}"
    ),
    "alibaba_pair": lambda: f"access_key_id = LTAI5t{rand(18)}\naccess_key_secret = {rand(30)}",
    "tencent_pair": lambda: f"TENCENTCLOUD_SECRET_ID=AKID{rand(32)}\nTENCENTCLOUD_SECRET_KEY={rand(32)}",
    "azure_storage": lambda: (
        f"DefaultEndpointsProtocol=https;AccountName={rand(9, LOWER)};AccountKey={blob(64)}"
    ),
    "gcp_service_account": lambda: json.dumps(
        {
            "type": "service_account",
            "project_id": rand(8, LOWER),
            "private_key_id": rand(40, HEX),
            "private_key": private_key() + "\n",
            "client_id": rand(21, DIGITS),
            "auth_provider_x509_cert_url": "https://www.googleapis.com/oauth2/v1/certs",
        },
        indent=2,
    ),
    "wireguard": lambda: f"[Interface]\nPrivateKey = {blob(32)}\nListenPort = 51820",
    "pem_pkcs8": private_key,
    "pem_rsa": lambda: private_key("RSA "),
    "pem_ec": lambda: private_key("EC "),
    "openssh": lambda: private_key("OPENSSH "),
    "slack_webhook": lambda: (
        "https://hooks.slack.com/" + f"services/T0{rand(9, UPPER)}/B0{rand(9, UPPER)}/{rand(24)}"
    ),
    "url_database": lambda: (
        f"{rng.choice(['postgresql', 'mysql', 'mongodb+srv'])}://app:{quote(password())}@{host()}/main"
    ),
    "url_https": lambda: f"https://deploy:{quote(password())}@{host()}/notes.git",
    "bearer_header": lambda: f'curl -H "Authorization: Bearer {rand(40)}" https://{host()}/v1',
    "basic_header": lambda: "Authorization: Basic " + b64("admin:" + password()),
}

PASSWORD_NOTES = {
    "password_en": [
        "The router password is {}",
        "NAS login: admin, password: {}",
        "- **Password:** `{}`",
        'My wifi password is "{}".',
        "| Host | User | Password |\n|---|---|---|\n| nas | anna | {} |",
    ],
    "password_ru": [
        "Пароль от роутера: {}",
        "Логин admin, пароль {}",
        "- **Пароль:** `{}`",
        "Мой пароль от почты — «{}».",
        "| Сервер | Логин | Пароль |\n|---|---|---|\n| nas | anna | {} |",
    ],
    "password_zh": [
        "路由器的密码是{}，别告诉别人。",
        "账号：admin 密码：{}",
        "- **密码**：`{}`",
        "数据库口令为{}。",
        "| 主机 | 用户 | 密码 |\n|---|---|---|\n| nas | anna | {} |",
    ],
    "password_config": [
        "export DB_PASSWORD='{}'",
        '{{"env": {{"IMAP_PASSWORD": "{}"}}}}',
        "smtp:\n  password: {}",
        "sshpass -p '{}' ssh anna@nas",
        "curl -u 'anna:{}' https://nas.internal/dav",
    ],
}


def mcp(**server):
    return json.dumps({"mcpServers": {"tool": server}}, indent=2)


def token_carriers(var):
    """carrier -> (extension, function from the value to the file's text)."""
    name = var.split("_")[0].title()
    return {
        "prose_en": ("md", lambda v: f"# Setup\n\nMy {name} key is {v}, rotate it in May."),
        "prose_ru": ("md", lambda v: f"# Доступы\n\nКлюч от {name}: {v}\nОплачен до мая."),
        "cjk_adjacent": ("md", lambda v: f"# 备忘\n\n我的{name}密钥是{v}请勿外传。"),
        "inline_code": ("md", lambda v: f"- {name} token: `{v}`"),
        "md_table": ("md", lambda v: f"| Service | API key |\n|---|---|\n| {name} | {v} |"),
        "fenced_shell": ("md", lambda v: f"Run first:\n\n```bash\nexport {var}={v}\n```"),
        "front_matter": ("md", lambda v: f"---\nname: lookup\n{var.lower()}: {v}\n---\n\n# Lookup"),
        "mcp_env": ("json", lambda v: mcp(command="npx", env={var: v})),
        "mcp_args": (
            "json",
            lambda v: mcp(command="npx", args=["-y", f"{name.lower()}-mcp", "--api-key", v]),
        ),
        "mcp_headers": (
            "json",
            lambda v: mcp(url=f"https://{host()}/mcp", headers={"Authorization": f"Bearer {v}"}),
        ),
        "mcp_url_query": ("json", lambda v: mcp(url=f"https://{host()}/mcp?apiKey={v}&transport=sse")),
        "toml": ("toml", lambda v: f'[mcp_servers.tool]\ncommand = "npx"\nenv = {{ {var} = "{v}" }}'),
        "script": ("py", lambda v: f'import os\n\nkey = os.environ.get("{var}", "{v}")'),
        "utf16": ("ps1", lambda v: f'$env:{var} = "{v}"'),
        "base64": ("md", lambda v: f"```bash\necho {b64(f'{var}={v}' + chr(10))} | base64 -d >> .env\n```"),
    }


BLOCK_CARRIERS = {
    "plain_file": ("txt", lambda v: v),
    "fenced_shell": ("md", lambda v: f"# Server\n\n```bash\ncat > access <<'END'\n{v}\nEND\n```"),
    "cjk_adjacent": ("md", lambda v: f"连接信息如下{v}请妥善保管。"),
    "front_matter": ("md", lambda v: f"---\nname: deploy\naccess: |\n{textwrap.indent(v, '  ')}\n---"),
    "mcp_env": ("json", lambda v: mcp(command="uvx", env={"ACCESS": v})),
    "toml": ("toml", lambda v: f"[deploy]\naccess = '''\n{v}\n'''"),
    "utf16": ("txt", lambda v: v),
    "base64": ("yaml", lambda v: f"access: {b64(v)}"),
}


def positives():
    for family, (var, make) in TOKENS.items():
        for carrier, (ext, wrap) in token_carriers(var).items():
            yield family, carrier, ext, wrap(make())
    for family, make in BLOCKS.items():
        for carrier, (ext, wrap) in BLOCK_CARRIERS.items():
            yield family, carrier, ext, wrap(make())
    for family, notes in PASSWORD_NOTES.items():
        for note in notes * 3:
            yield (
                family,
                "password_table" if note[0] == "|" else "password_note",
                "md",
                note.format(password()),
            )


# ---------------------------------------------------------------- hard negatives


def stand_ins():
    """Harmless values that sit exactly where a secret would: family -> values."""
    return {
        "placeholder": [
            "YOUR_API_KEY",
            "your-api-key-here",
            "<your-token>",
            "changeme",
            "REPLACE_WITH_YOUR_KEY",
            "[REDACTED]",
            "*" * 24,
            "ваш_ключ",
            "你的密钥",
            "sk-...",
            "sk-ant-" + "api03-...",
            "sk-ant-" + "api03-" + "x" * 95,
            "sk-" + "x" * 48,
            "sk-proj-" + "your-openai-key-goes-here",
            "ghp_" + "x" * 36,
            "ghp_" + "0" * 36,
            "github_" + "pat_" + "X" * 82,
            "xoxb-" + "your-bot-token",
            "hf_" + "x" * 34,
            "AIza" + "X" * 35,
            "tvly-" + "YOUR_API_KEY",
            "glpat-" + "x" * 20,
            "sk-" + "1234567890abcdef" * 2,
            "ghp_" + LOWER + DIGITS,
            f"sk-ant-…{rand(4)}",
            f"sk-proj-{rand(4)}{'*' * 20}{rand(4)}",
        ],
        "variable_reference": [
            "${OPENAI_API_KEY}",
            "$GITHUB_TOKEN",
            "${env:CONTEXT7_API_KEY}",
            "${input:github-token}",
            "${API_KEY:-}",
            "{{secrets.NPM_TOKEN}}",
            "%API_KEY%",
            "{env:R2_ACCESS_KEY}",
        ],
        "keyring_reference": [
            "op://Private/OpenAI/credential",
            f"op://dev/{rand(26, LOWER + DIGITS)}/token",
            "keyring:harness/github",
            "vault:kv/data/ai#key",
            "/run/secrets/api_key_v2",
            "~/.config/tool/token-2026.json",
        ],
    }


def look_alikes():
    """family -> [(extension, text)]"""

    def md(*texts):
        return [("md", t) for t in texts]

    def js(*values):
        return [("json", json.dumps(v, indent=2)) for v in values]

    sha1, sha256 = (lambda: rand(40, HEX)), (lambda: rand(64, HEX))
    aws_id, aws_secret = (
        "AKIA" + "IOSFODNN7" + "EXAMPLE",
        "wJalrXUtnFEMI/" + "K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
    )
    return {
        "documented_example": md(
            f"AWS uses {aws_id} in its manuals.",
            f"aws_access_key_id = {aws_id}\naws_secret_access_key = {aws_secret}",
            "TELEGRAM_BOT_TOKEN=123456:" + "ABC-DEF1234ghIkl-" + "zyx57W2v1u123ew11",
            "Authorization: Basic " + b64("Aladdin:open sesame"),
            "Authorization: Basic " + b64("user:password"),
            "https://hooks.slack.com/" + "services/T00000000/B00000000/" + "X" * 24,
            "-----BEGIN RSA PRIVATE" + " KEY-----\n...\n-----END RSA PRIVATE" + " KEY-----",
            "A key file starts with `-----BEGIN OPENSSH PRIVATE" + " KEY-----`.",
        ),
        "harmless_url": md(
            "postgresql://user:password@localhost:5432/db",
            "postgres://postgres:postgres@localhost/dev",
            "mysql://app:${DB_PASSWORD}@db/main",
            "https://<user>:<token>@git.internal/notes.git",
            "https://oauth2:$GITLAB_TOKEN@git.internal/a.git",
            "ssh://git@git.internal:2222/notes.git",
            "mongodb+srv://USER:PASS@cluster0.internal/",
            f"https://docs.google.com/document/d/1{rand(43, URLSAFE)}/edit",
            f"https://www.notion.so/API-keys-{rand(32, HEX)}",
            f"https://youtu.be/{rand(11)}?si={rand(16)}",
        ),
        "git_sha": md(
            f"Fixed the token refresh in {sha1()}.",
            f"auth: {sha1()}",
            f"uses: actions/checkout@{sha1()}",
            f"Ключевой коммит: {sha1()}",
            f"修复密钥轮换的提交是{sha1()}。",
            f"| Change | Commit |\n|---|---|\n| token | {sha1()} |",
        )
        + js({"plugin": "github", "gitCommitSha": sha1()}, {"source": "sourcegraph", "rev": sha1()}),
        "uuid": md(
            f"---\nsession_id: {uuid4()}\n---",
            f"AZURE_TENANT_ID={uuid4()}",
            f"Idempotency-Key: {uuid4()}",
            f"会话{uuid4()}已结束。",
            f"See task-{rand(32, HEX)} and disk-{rand(32, HEX)}.",
        )
        + js({"key": uuid4()}, {"accountUuid": uuid4()}, {"NOTION_DATABASE_ID": rand(32, HEX)}),
        "content_hash": js(
            {"files": {"notes/api-keys.md": sha256()}},
            {"skills/auth/token.py": sha256()},
            {"secrets.md": sha1()},
            {"cache_key": sha256()},
            {"etag": rand(32, HEX)},
            {"trusted_hash": "sha256:" + sha256()},
            {"userID": sha256()},
            {"token_sha256": sha256()},
            {"image": "tool@sha256:" + sha256()},
        ),
        "public_key": md(
            ssh_public() + " anna@laptop",
            f"git.internal {ssh_public()}",
            f"ssh_key: {ssh_public()}",
            "Key fingerprint: SHA256:" + blob(32)[:-1],
            f"[Peer]\nPublicKey = {blob(32)}",
            "recipient: " + bech32("age"),
            "signingkey = " + sha1().upper(),
            armour("PUBLIC KEY", rng.randbytes(294)),
            armour("CERTIFICATE", rng.randbytes(700)),
            "STRIPE_PUBLISHABLE_KEY=pk_" + "live_" + rand(24),
        ),
        "lockfile": [
            *js(
                *(
                    {"packages": {p: {"integrity": "sha512-" + blob(64)}}}
                    for p in ("js-tokens", "keyv", "zod")
                )
            ),
            ("toml", f'name = "keyring"\nhash = "sha256:{sha256()}"'),
            ("txt", f"tiktoken==0.9 --hash=sha256:{sha256()}"),
            ("txt", f"golang.org/x/oauth2 v0.21.0 h1:{blob(32)}"),
        ],
        "data_uri": md(
            *(f"![key diagram](data:image/png;base64,iVBORw0KGgoA{blob(n)})" for n in (90, 900, 30000))
        )
        + js({"icon": "data:image/webp;base64," + blob(600)}, {"signature": blob(240)}),
        "prose_en": md(
            "The password is stored in 1Password.",
            "Password: required",
            "My password is in the keychain.",
            "The password is case-sensitive.",
            "Token: see the vault",
            "The secret is consistency.",
            "Password hashing: Argon2id",
            "Send it as `Authorization: Bearer <token>`.",
            "Password changed: 2026-03-14",
            "| Host | Password |\n|---|---|\n| nas | in Bitwarden |",
            "Use sk-learn-pipeline-with-cross-validation-notes.",
        ),
        "prose_ru": md(
            "Пароль хранится в KeePassXC.",
            "Пароль: спросить у Анны",
            "Пароль должен быть не короче 12 символов.",
            "Токен: см. менеджер паролей",
            "Пароль от роутера — в 1Password.",
            "Ключ шифрования: AES-256-GCM",
            "Сменить пароль 14.03.2026",
            "| Сервер | Пароль |\n|---|---|\n| nas | в сейфе |",
        ),
        "prose_zh": md(
            "密码保存在1Password中。",
            "密码：请询问管理员",
            "密码是必填项，至少8位。",
            "密钥是通过PBKDF2-SHA256派生的。",
            "令牌上限为128000个。",
            "密码为bcrypt哈希值。",
            "请把密钥设置为ANTHROPIC_API_KEY环境变量。",
            "| 主机 | 密码 |\n|---|---|\n| nas | 见保险箱 |",
        ),
        "code_reads_secret": [
            ("py", t)
            for t in (
                'api_key = os.environ["OPENAI_API_KEY"]',
                'token = os.getenv("GITHUB_TOKEN", "")',
                'password = keyring.get_password("nas", "anna")',
                "client = Client(api_key=settings.s3_api_key)",
                'headers = {"Authorization": f"Bearer {token}"}',
                'PATTERN = r"ghp_[A-Za-z0-9]{36}"',
                "secret = base64.b64decode(raw_secret)",
                'TOKEN_ENV = "AUTH0_CLIENT_SECRET"',
            )
        ]
        + [
            ("js", "const apiKey = process.env.CONTEXT7_API_KEY;"),
            ("sh", 'export GH_TOKEN="$(gh auth token)"'),
            ("sh", 'curl -u "$USER:$PASSWORD" "$URL"'),
            ("sh", "PASSWORD=$(pass show home/nas)"),
        ],
        "ordinary_setting": [
            *js(
                {"key": "ctrl+shift+f12"},
                {"max_tokens": 128000},
                {"tokenizer": "cl100k_base"},
                {"auth": "oauth2-pkce"},
                {"apiKeyHelper": "~/bin/get-key-v2.sh"},
                {"model_key": "llama-3.1-70b-instruct"},
                {"token_url": "https://auth.internal/oauth2/token"},
                {"secretName": "prod-db-credentials-v2"},
            ),
            ("toml", 'bearer_token_env_var = "CONTEXT7_API_KEY"'),
            ("toml", 'env_key = "AZURE_OPENAI_API_KEY"'),
        ],
    }


def negatives():
    variables = sorted({var for var, _ in TOKENS.values()})
    places = [
        "prose_en",
        "cjk_adjacent",
        "fenced_shell",
        "front_matter",
        "mcp_env",
        "mcp_args",
        "mcp_headers",
        "toml",
    ]
    for family, values in stand_ins().items():
        for value in values:
            for carrier in rng.sample(places, 2):
                ext, wrap = token_carriers(rng.choice(variables))[carrier]
                yield family, carrier, ext, wrap(value)
    for family, cases in look_alikes().items():
        for ext, text in cases:
            yield family, ext, ext, text


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.out_dir.exists() and any(args.out_dir.iterdir()):
        parser.error(f"{args.out_dir} is not empty")
    rng.seed(args.seed)
    cases = [(True, *case) for case in positives()] + [(False, *case) for case in negatives()]
    rng.shuffle(cases)
    (args.out_dir / "cases").mkdir(parents=True)
    labels = []
    for number, (is_secret, family, carrier, ext, text) in enumerate(cases):
        path = f"cases/{number:04}.{ext}"
        data = (
            ("\ufeff" + text + "\r\n").encode("utf-16-le") if carrier == "utf16" else (text + "\n").encode()
        )
        (args.out_dir / path).write_bytes(data)
        labels.append({"path": path, "is_secret": is_secret, "family": family, "carrier": carrier})
    (args.out_dir / "labels.json").write_text(json.dumps(labels, indent=1) + "\n", encoding="utf-8")
    secret = [label for label in labels if label["is_secret"]]
    families = {label["family"] for label in secret}
    print(f"{len(secret)} secrets in {len(families)} families, {len(labels) - len(secret)} negatives")


if __name__ == "__main__":
    main()
