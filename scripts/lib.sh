# shellcheck shell=bash
# What the scripts share. It is sourced, and moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# apt_install PACKAGE...: installs the Debian packages that are missing.
apt_install() {
  local missing=() package as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "note: this is not Debian, so install these yourself if a test asks for them: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "installing ${missing[*]}" >&2
  if [[ -z ${apt_updated:-} ]]; then
    "${as_root[@]}" apt-get update -qq
    apt_updated=1
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
    -o DPkg::Lock::Timeout=600 "${missing[@]}" >/dev/null
}

need_rust() {
  command -v cc >/dev/null || apt_install gcc libc6-dev
  command -v cargo >/dev/null && return
  echo "error: cargo is not on the PATH; install Rust from https://rustup.rs" >&2
  exit 1
}

need_browser() {
  local browser
  for browser in "${UIPROOF_BROWSER:-}" chromium-headless-shell chrome-headless-shell chromium chromium-browser \
    google-chrome google-chrome-stable microsoft-edge "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    command -v "$browser" >/dev/null && return
  done
  apt_install chromium-headless-shell fonts-dejavu-core
}

# Installs every program that a test needs, and exports what tells the tests where those are.
install_test_tools() {
  local setup
  need_rust
  for setup in scripts/setup.d/*.sh; do
    # shellcheck source=/dev/null
    source "$setup"
  done
}

# check NAME COMMAND...: runs one step and says how long it took. If it fails, so does `finish`.
failed=()
check() {
  local name=$1 started=$SECONDS
  shift
  echo "== $name"
  "$@" || failed+=("$name")
  echo "== $name took $((SECONDS - started)) s"
}

finish() {
  ((${#failed[@]})) || return 0
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
}
