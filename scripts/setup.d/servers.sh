# shellcheck shell=bash
# A pooler and a bucket for the team's journal. scripts/thorough installs the heavy servers.
scripts/servers pgbouncer minio
