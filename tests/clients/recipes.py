"""How to start each real client once, against a mock model.

A recipe takes the folder that tests/programs/clients.sh filled, the mock's URL, a scratch folder and
the prompt. It gives the command and its variables.
"""

import json

KEY = "dummy-key"


def _find(root, pattern):
    found = sorted(root.glob(pattern))
    assert found, f"nothing at {root / pattern}: run tests/programs/clients.sh"
    return str(found[0])


def claude(root, url, scratch, prompt):
    program = _find(root, "claude/node_modules/@anthropic-ai/claude-code-linux-*/claude")
    return [program, "-p", prompt], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ENABLE_TOOL_SEARCH": "false",  # or it sends only the names of MCP tools
    }


def codex(root, url, scratch, prompt):
    provider = f'{{name="mock",base_url="{url}/v1",env_key="MOCK_KEY",wire_api="responses"}}'
    settings = [
        'model="mock-model"',
        'model_provider="mock"',
        f"model_providers.mock={provider}",
        "analytics.enabled=false",
    ]
    options = [word for setting in settings for word in ("-c", setting)]
    program = _find(root, "codex/node_modules/.bin/codex")
    return [program, "exec", "--skip-git-repo-check", *options, prompt], {"MOCK_KEY": KEY}


def gemini(root, url, scratch, prompt):
    # Headless, it hides the tools that it would have to ask about.
    program = _find(root, "gemini/node_modules/.bin/gemini")
    return [program, "-m", "gemini-2.5-pro", "--allowed-tools", "mcp_*", "-p", prompt], {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": KEY,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


def opencode(root, url, scratch, prompt):
    options = {"baseURL": f"{url}/v1", "apiKey": KEY}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock-model": {}}}
    program = _find(root, "opencode/node_modules/opencode-linux-*/bin/opencode")
    return [program, "run", "-m", "mock/mock-model", "--title", "t", prompt], {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}}),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }


def pi(root, url, scratch, prompt):
    model = {
        "id": "mock-model",
        "name": "mock",
        "reasoning": False,
        "input": ["text"],
        "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
        "contextWindow": 200000,
        "maxTokens": 4096,
    }
    provider = {"baseUrl": f"{url}/v1", "apiKey": KEY, "api": "openai-completions", "models": [model]}
    extension = scratch / "mock-provider.js"
    extension.write_text(f"export default (pi) => pi.registerProvider('mock', {json.dumps(provider)});\n")
    program = _find(root, "pi/node_modules/.bin/pi")
    return [program, "-e", str(extension), "--model", "mock/mock-model", "-p", prompt], {"PI_OFFLINE": "1"}


def hermes(root, url, scratch, prompt):
    program = _find(root, "hermes/bin/hermes")
    return [program, "chat", "-Q", "--provider", "custom", "-m", "mock-model", "-q", prompt], {
        "CUSTOM_BASE_URL": f"{url}/v1",
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": KEY,
    }


def qwen(root, url, scratch, prompt):
    return [_find(root, "qwen/node_modules/.bin/qwen"), "--auth-type", "openai", "-p", prompt], {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": KEY,
        "OPENAI_MODEL": "mock-model",
        "QWEN_USAGE_STATISTICS_ENABLED": "false",
    }


def copilot(root, url, scratch, prompt):
    return [_find(root, "copilot/node_modules/.bin/copilot"), "-p", prompt], {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "mock-model",
        "COPILOT_OFFLINE": "true",
    }


def cline(root, url, scratch, prompt):
    program = _find(root, "cline/node_modules/@cline/cli-linux-*/bin/cline")
    script = f'"$0" auth -p openai-compatible -k {KEY} -m mock-model -b {url}/v1 && exec "$0" "$@"'
    return ["sh", "-c", script, program, "--act", "--auto-approve", "true", prompt], {}


def droid(root, url, scratch, prompt):
    program = _find(root, "droid/node_modules/@factory/cli-linux-*/bin/droid")
    return [program, "exec", "-m", "custom:mock-model", prompt], {}


def openclaw(root, url, scratch, prompt):
    program = _find(root, "openclaw/node_modules/.bin/openclaw")
    return [program, "agent", "--local", "--agent", "main", "--model", "mock/mock-model", "-m", prompt], {}


_ALL = (claude, codex, gemini, opencode, pi, hermes, qwen, copilot, cline, droid, openclaw)
RECIPES = {recipe.__name__: recipe for recipe in _ALL}


def provider_settings(client, url):
    """For the clients that take their model only from a file of the home: that file, and keys for it."""
    model = {"id": "mock-model", "name": "mock"}
    return {
        "gemini": (
            ".gemini/settings.json",
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": False},
            },
        ),
        "droid": (
            ".factory/settings.json",
            {
                "customModels": [
                    {
                        "model": "mock-model",
                        "baseUrl": f"{url}/v1",
                        "apiKey": KEY,
                        "provider": "generic-chat-completion-api",
                    }
                ]
            },
        ),
        "openclaw": (
            ".openclaw/openclaw.json",
            {
                "models": {
                    "providers": {
                        "mock": {
                            "baseUrl": f"{url}/v1",
                            "apiKey": KEY,
                            "api": "openai-completions",
                            "models": [model],
                        }
                    }
                }
            },
        ),
    }.get(client)


def read_call(client, path):
    """The tool call with which this client's model reads a file."""
    path = str(path)
    return {
        "claude": ("Read", {"file_path": path}),
        "codex": ("exec_command", {"cmd": f"cat '{path}'"}),
        "gemini": ("read_file", {"file_path": path}),
        "opencode": ("read", {"filePath": path}),
        "pi": ("read", {"path": path}),
        "hermes": ("read_file", {"path": path}),
        "qwen": ("read_file", {"file_path": path}),
        "copilot": ("view", {"path": path}),
        "cline": ("read_files", {"files": [{"path": path}]}),
        "droid": ("Read", {"file_path": path}),
        "openclaw": ("read", {"path": path}),
    }[client]


def awaiting(client, *servers):
    """Arguments that keep a client from asking the model before these MCP servers have started."""
    settings = [f"mcp_servers.{name}.required=true" for name in servers if client == "codex"]
    return [word for setting in settings for word in ("-c", setting)]
