#!/bin/sh
# MCP's official inspector and conformance suite, on the Node that the clients use.
# Usage: mcp-testers.sh DIR
set -eu
programs=$1
node=$programs/clients/node
[ -x "$node/bin/node" ] || micromamba create -y -q -p "$node" -c conda-forge nodejs=24.16.0 ripgrep
[ -x "$programs/mcp-testers/node_modules/.bin/conformance" ] ||
    PATH=$node/bin:$PATH npm install --prefix "$programs/mcp-testers" --ignore-scripts --no-audit --no-fund \
        --loglevel=error @modelcontextprotocol/inspector@2.12.0 @modelcontextprotocol/conformance@0.1.16
