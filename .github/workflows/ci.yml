# Only the commands of the Linux job have ever been run. The other two systems are type-checked there.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The tests use Debian's browsers, and a mount namespace for a full disk.
    container:
      image: rust:bookworm
      options: --init --shm-size 1g --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup component add clippy rustfmt
      # Gitea comes from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  minimum-rust:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.89 --profile minimal
      - run: cargo +1.89 check --locked --all-features -p uiproof -p uiproof-cli -p uiproof-ffi

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # The runners come with Chrome.
      - run: cargo test --locked -p uiproof-core -p uiproof-engine -p uiproof-tests-web -p shop
