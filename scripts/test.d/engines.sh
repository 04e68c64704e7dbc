# shellcheck shell=bash
# The contracts for Django admin and TodoMVC, unchanged, in Firefox and WebKit, and then split over a grid as
# docs/scaling.md describes. It runs one contract for each app, or with UIPROOF_THOROUGH all of them.
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
# With the whole workspace selected, these are the programs that `cargo test` has already built.
contracts=(--workspace --test apps)
names=(todomvc::edits::react django::signs_in)
[[ -z ${UIPROOF_THOROUGH:-} ]] || names=(django:: todomvc::)

for device in firefox webkit; do
  UIPROOF_WEB_DEVICE=$device cargo test "${contracts[@]}" -- --ignored "${names[@]}"
done

# Two partitions, as two machines would run them, with their browsers behind a WebDriver server.
TMPDIR=$work chromedriver --port=0 >"$work/driver.log" &
until port=$(grep -oP 'successfully on port \K\d+' "$work/driver.log"); do
  kill -0 $!
  sleep 0.1
done
flags='"--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"'
flags+=', "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"'
((EUID)) || flags+=', "--no-sandbox"'
for part in 1 2; do
  UIPROOF_WEB_DEVICE=remote UIPROOF_EVIDENCE=$work/$part UIPROOF_WEBDRIVER_URL=http://127.0.0.1:$port \
    UIPROOF_WEBDRIVER_CAPABILITIES="{\"goog:chromeOptions\": {\"args\": [$flags]}}" \
    cargo nextest run "${contracts[@]}" --run-ignored all --partition "count:$part/2" "${names[@]}"
done

cargo nextest list "${contracts[@]}" --run-ignored all --message-format json "${names[@]}" >"$work/tests.json"
report() { "${CARGO_TARGET_DIR:-target}/debug/uiproof" report "$@" --expect "$work/tests.json" --out "$work/report"; }
# One partition alone is inconclusive.
status=0
report "$work/1" || status=$?
((status == 3))
report "$work/1" "$work/2"
cargo test --quiet "${contracts[@]}" -- --list "${names[@]}" | sed -n 's/: test$//p' | sort >"$work/listed"
# A run that did not pass has more inside its element.
sed -n 's|.*<testcase name="\([^"]*\)".*/>$|\1|p' "$work/report/junit.xml" | sort >"$work/reported"
[[ -s $work/listed ]]
diff "$work/listed" "$work/reported"
