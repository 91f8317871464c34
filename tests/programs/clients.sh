#!/bin/sh
# The real AI clients, at the versions that the tool files name as verified. Usage: clients.sh DIR
set -eu
clients=$1/clients
tools=$(dirname "$0")/../../agentharness/tools/builtin
version() { sed -n 's/^verified = "\(.*\)"/\1/p' "$tools/$1.toml"; }

[ -x "$clients/node/bin/node" ] || micromamba create -y -q -p "$clients/node" -c conda-forge nodejs=24.16.0 ripgrep
PATH=$clients/node/bin:$PATH

from_npm() {
    grep -qs "\"version\": \"$(version "$1")\"" "$clients/$1/node_modules/$2/package.json" ||
        # No install scripts: the recipes start the native programs where npm unpacks them.
        npm install --prefix "$clients/$1" --ignore-scripts --no-audit --no-fund --loglevel=error "$2@$(version "$1")"
}
from_npm claude @anthropic-ai/claude-code
from_npm codex @openai/codex
from_npm gemini @google/gemini-cli
from_npm opencode opencode-ai
from_npm pi @earendil-works/pi-coding-agent
from_npm qwen @qwen-code/qwen-code
from_npm copilot @github/copilot
from_npm cline cline
from_npm droid droid
from_npm openclaw openclaw

if ! ls -d "$clients"/hermes/lib/*/site-packages/hermes_agent-"$(version hermes)".dist-info >/dev/null 2>&1; then
    python3 -m venv "$clients/hermes"
    "$clients/hermes/bin/pip" install -q "hermes-agent[mcp]==$(version hermes)"
fi
