# shellcheck shell=bash
# Type-checks for Windows and macOS, where nothing here can run: the crates that have most code for those systems, or with
# UIPROOF_THOROUGH the whole workspace.
crates=(-p uiproof-desktop -p uiproof-support)
[[ -z ${UIPROOF_THOROUGH:-} ]] || crates=(--workspace --all-targets --all-features)
targets=(x86_64-pc-windows-msvc aarch64-apple-darwin)

has_targets() {
  local target
  for target in "${targets[@]}"; do
    [[ -d $(rustc --print target-libdir --target "$target") ]] || return 1
  done
}

# The standard libraries come from rustup if it has them, and else with a toolchain from conda-forge.
if ! has_targets; then
  if command -v micromamba >/dev/null; then
    toolchain=$PWD/target/tools/cross
    if [[ ! -x $toolchain/bin/cargo ]]; then
      packages=(rust=1.96.0)
      for target in "$(rustc --print host-tuple)" "${targets[@]}"; do
        packages+=("rust-std-$target=1.96.0")
      done
      micromamba create --quiet --yes --prefix "$toolchain" --channel conda-forge --no-deps "${packages[@]}"
    fi
    export PATH=$toolchain/bin:$PATH
  else
    rustup target add "${targets[@]}"
  fi
fi

# A type-check links nothing, so ring's C code, for which there is no cross compiler, need not be built.
ring=$(cargo metadata --format-version 1 | grep -o '"links":"ring_core[0-9_]*"' | cut -d '"' -f 4)
# Cargo cannot skip QuickJS's build script in that way, so it gets a compiler and an archiver that write empty files.
no_compiler=$PWD/scripts/test.d/no-compiler
options=()
for target in "${targets[@]}"; do
  options+=(--target "$target" --config "target.$target.$ring.rustc-link-lib=[]")
  export "CC_${target//-/_}=$no_compiler" "AR_${target//-/_}=$no_compiler"
done
# One run shares the macros and build scripts between the targets, and keeps every core busy.
RUSTFLAGS="-D warnings" CARGO_PROFILE_DEV_DEBUG=false \
  cargo check "${crates[@]}" --keep-going --target-dir target/cross "${options[@]}"
