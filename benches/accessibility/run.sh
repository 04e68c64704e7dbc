#!/usr/bin/env bash
# Compares the findings of `accessible` with those of axe-core, on the pages of the benchmarks.
#   benches/accessibility/run.sh [PAGE...]
# It needs `scripts/apps install`. UIPROOF names a built command to use; SHOW=1 prints where they disagree.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/tools/axe
[[ -d $tools/node_modules/axe-core ]] || npm install --silent --ignore-scripts --prefix "$tools" axe-core@4.14.1
cp "$tools/node_modules/axe-core/axe.min.js" target/apps/www
[[ -n ${UIPROOF:-} ]] || cargo build --quiet -p uiproof-cli
node benches/accessibility/compare.mjs "${UIPROOF:-$PWD/target/debug/uiproof}" "$@"
