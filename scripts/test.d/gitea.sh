# shellcheck shell=bash
# The contracts for Gitea under nextest, where processes share one sign-in, and with UIPROOF_THOROUGH in Firefox.
# Without that, it runs only three of them.
evidence=$(mktemp -d)
trap 'rm -rf "$evidence"' EXIT
contracts=(--workspace --test apps)
names=(gitea::access::starts_signed_in gitea::issues::comments)
[[ -z ${UIPROOF_THOROUGH:-} ]] || names=(gitea::)

UIPROOF_EVIDENCE=$evidence cargo nextest run "${contracts[@]}" --run-ignored all "${names[@]}"
sign_ins=$(find "$evidence" -type d -name sign_in | wc -l)
((sign_ins == 1)) || { echo "error: the run signed in $sign_ins times" >&2; exit 1; }

[[ -z ${UIPROOF_THOROUGH:-} ]] || UIPROOF_WEB_DEVICE=firefox cargo test "${contracts[@]}" -- --ignored "${names[@]}"
