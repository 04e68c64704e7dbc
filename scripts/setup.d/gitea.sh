# shellcheck shell=bash
# Gitea, for the contracts that use stubs, fixtures and a sign-in as a team's suite does.
scripts/gitea install >/dev/null
