# shellcheck shell=bash
# Runs criterion benchmarks once each, unoptimised: those on the smallest tree, or with UIPROOF_THOROUGH all of them.
filter='/100$'
[[ -z ${UIPROOF_THOROUGH:-} ]] || filter=.
# With the whole workspace named, only the benchmark is left to build.
cargo test --workspace --bench work -- "$filter"
