//! The HTML report: one file that holds the JSON report and the script that draws it.
//!
//! An app's text reaches the page only inside that JSON, and the script only ever sets it as text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = concat!(
    include_str!("parts.js"),
    include_str!("pictures.js"),
    include_str!("steps.js"),
    include_str!("run.js"),
    include_str!("overview.js")
);

pub(super) fn render(json: &str) -> String {
    // A checkout may have CRLF, which the browser turns into LF before it compares hashes.
    let (style, script) = (STYLE.replace('\r', ""), SCRIPT.replace('\r', ""));
    let [style_hash, script_hash] =
        [&style, &script].map(|text| STANDARD.encode(hmac_sha256::Hash::hash(text.as_bytes())));
    let data = json.replace('<', "\\u003c");
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src 'self' file: data:; media-src 'self' file:; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>uiproof report</title>
<style>{style}</style>
<body>
<noscript>This report needs JavaScript. The same results are in report.json and junit.xml, beside it.</noscript>
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</html>
"#
    )
}
