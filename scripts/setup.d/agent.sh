# shellcheck shell=bash
# What the tests of the CLI, MCP, HTTP and C transports need: the official MCP client, a C compiler, and a desktop app to drive.
apt_install gcc libc6-dev binutils gnome-calculator

export UIPROOF_AGENT_TOOLS="$PWD/target/tools/agent"
if [ ! -d "$UIPROOF_AGENT_TOOLS/node_modules/@modelcontextprotocol/sdk" ]; then
  command -v npm >/dev/null || apt_install npm
  mkdir -p "$UIPROOF_AGENT_TOOLS"
  npm install --silent --ignore-scripts --prefix "$UIPROOF_AGENT_TOOLS" @modelcontextprotocol/sdk@1.32.3
fi
