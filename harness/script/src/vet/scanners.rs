//! Runs semgrep, bandit and gitleaks, with nothing fetched and nothing sent, and reads their JSON.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use uiproof_core::text::{quote, shorten};
use uiproof_core::{Code, Deadline, Error, Result, Source};
use uiproof_host::Config;
use uiproof_support::{Scratch, find_program};

use super::finding::Finding;
use crate::files::Kind;

const TIME: Duration = Duration::from_secs(300);

/// Adds each configured scanner's findings, and gives the names of those that ran.
pub(super) fn scan(files: &[PathBuf], config: &Config, findings: &mut Vec<Finding>) -> Vec<String> {
    let mut ran = Vec::new();
    for name in &config.vet.scanners {
        let name = name.trim().to_ascii_lowercase();
        let read = match name.as_str() {
            "semgrep" => Some(semgrep as fn(&Scan) -> Result<Vec<Finding>>),
            "bandit" => Some(bandit as _),
            "gitleaks" => Some(gitleaks as _),
            _ => None,
        };
        let unknown = || {
            Error::new(Code::InvalidConfig, format!("{} is not a scanner", quote(&name)))
                .hint("use semgrep, bandit or gitleaks")
        };
        let missing = || {
            Error::new(Code::Unsupported, "it is configured, but is not on the PATH")
                .hint("install it, or take it out of `scanners` under [vet]")
        };
        let found = read.ok_or_else(unknown).and_then(|read| {
            let program = find_program(&[&name]).ok_or_else(missing)?;
            read(&Scan { program, files, config, scratch: Scratch::new()? })
        });
        match found {
            Ok(found) => {
                findings.extend(found);
                ran.push(name);
            }
            Err(error) => findings.push(Finding::unknown(None, &name, &error)),
        }
    }
    ran
}

struct Scan<'a> {
    program: PathBuf,
    files: &'a [PathBuf],
    config: &'a Config,
    scratch: Scratch,
}

impl Scan<'_> {
    /// What the scanner printed, or wrote to `report`, if it ended in one of the ways that mean a finished scan.
    fn json(&self, command: Command, report: Option<&Path>, finished: &[i32]) -> Result<Value> {
        let output = uiproof_support::run(command, Deadline::after(TIME))?;
        let bytes = report.map_or(Ok(output.stdout), std::fs::read).unwrap_or_default();
        let json = serde_json::from_slice::<Value>(&bytes).ok();
        let said = json.as_ref().and_then(|json| json["errors"][0]["message"].as_str()).map(str::to_owned);
        json.filter(|_| output.status.code().is_some_and(|code| finished.contains(&code))).ok_or_else(|| {
            let said = said.unwrap_or_else(|| {
                String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().to_owned()
            });
            Error::new(Code::Unsupported, format!("it ended with {}: {}", output.status, shorten(said.trim(), 200)))
                .hint("run it by hand to see why")
        })
    }

    /// The place of a finding, with its file as the user named it.
    fn place(&self, file: &Value, line: &Value) -> Source {
        let told = Path::new(file.as_str().unwrap_or_default());
        let named = self.files.iter().find(|file| whole(file) == whole(told)).map_or(told, PathBuf::as_path);
        Source { file: named.display().to_string(), line: line.as_u64().unwrap_or(1) as u32 }
    }
}

/// An absolute path, which no scanner can take for an option.
fn whole(file: &Path) -> PathBuf {
    std::path::absolute(file).unwrap_or_else(|_| file.to_owned())
}

fn list<'a>(json: &'a Value, what: &str) -> Result<&'a Vec<Value>> {
    json.as_array().ok_or_else(|| Error::new(Code::Unsupported, format!("its report has no {what}")).hint("update it"))
}

fn text(value: &Value) -> String {
    shorten(&uiproof_core::text::tidy(value.as_str().unwrap_or_default()), 200)
}

fn unread(source: Source, scanner: &str, why: &str) -> Finding {
    Finding::unknown(
        Some(source),
        scanner,
        &Error::new(Code::Unsupported, format!("it could not read the file: {why}")),
    )
}

fn semgrep(scan: &Scan) -> Result<Vec<Finding>> {
    let mut command = Command::new(&scan.program);
    // A comment in the file that is being vetted must not be able to silence a rule.
    command.args(["scan", "--json", "--quiet", "--metrics=off", "--disable-version-check", "--disable-nosem"]);
    command.args(["--no-git-ignore", "--no-rewrite-rule-ids", "--max-target-bytes=0"]);
    command.env("SEMGREP_SETTINGS_FILE", scan.scratch.path().join("settings.yml"));
    command.env("SEMGREP_LOG_FILE", scan.scratch.path().join("log"));
    let rules: Vec<PathBuf> = scan.config.vet.semgrep_rules.iter().map(|rules| scan.config.root.join(rules)).collect();
    if rules.is_empty() || !rules.iter().all(|rules| rules.exists()) {
        return Err(Error::new(Code::InvalidConfig, "its rules are missing")
            .hint("list local files or folders in `semgrep_rules` under [vet]; no rules are downloaded"));
    }
    for rules in rules {
        command.arg("--config").arg(whole(&rules));
    }
    command.args(scan.files.iter().map(|file| whole(file)));
    let json = scan.json(command, None, &[0, 1])?;
    let found = list(&json["results"], "results")?.iter().map(|result| {
        let rule = format!("semgrep:{}", text(&result["check_id"]));
        Finding::seen(scan.place(&result["path"], &result["start"]["line"]), &rule, text(&result["extra"]["message"]))
    });
    // An error's message may quote the file, so only its kind is kept.
    let errors = list(&json["errors"], "errors")?.iter().map(|error| {
        let kind = if error["type"].is_array() { &error["type"][0] } else { &error["type"] };
        unread(scan.place(&error["path"], &Value::Null), "semgrep", &text(kind))
    });
    Ok(found.chain(errors).collect())
}

fn bandit(scan: &Scan) -> Result<Vec<Finding>> {
    let python: Vec<PathBuf> =
        scan.files.iter().filter(|file| Kind::of(file) == Some(Kind::Python)).map(|file| whole(file)).collect();
    if python.is_empty() {
        return Ok(Vec::new());
    }
    let mut command = Command::new(&scan.program);
    // B101 forbids `assert`, which is how a test in Python checks.
    command.args(["--format=json", "--quiet", "--ignore-nosec", "--skip=B101"]).args(python);
    let json = scan.json(command, None, &[0, 1])?;
    let found = list(&json["results"], "results")?.iter().map(|result| {
        let id = text(&result["test_id"]);
        // These three quote the password that they found.
        let message =
            if matches!(id.as_str(), "B105" | "B106" | "B107") { &result["test_name"] } else { &result["issue_text"] };
        Finding::seen(scan.place(&result["filename"], &result["line_number"]), &format!("bandit:{id}"), text(message))
    });
    let errors = list(&json["errors"], "errors")?.iter();
    Ok(found
        .chain(
            errors.map(|error| unread(scan.place(&error["filename"], &Value::Null), "bandit", &text(&error["reason"]))),
        )
        .collect())
}

fn gitleaks(scan: &Scan) -> Result<Vec<Finding>> {
    // It takes one path, so the files are gathered in one folder, under numbers.
    let (folder, report) = (scan.scratch.path().join("files"), scan.scratch.path().join("report.json"));
    for (number, file) in scan.files.iter().enumerate() {
        let own = folder.join(number.to_string());
        std::fs::create_dir_all(&own)
            .and_then(|()| std::fs::copy(file, own.join(file.file_name().unwrap_or_default())))
            .map_err(|cause| {
                Error::new(Code::Unsupported, format!("cannot copy {} for it: {cause}", file.display()))
            })?;
    }
    let mut command = Command::new(&scan.program);
    command.args([
        "dir",
        "--no-banner",
        "--redact",
        "--ignore-gitleaks-allow",
        "--exit-code=0",
        "--report-format=json",
    ]);
    command.arg("--report-path").arg(&report).arg(&folder);
    let own_rules = scan.config.root.join(".gitleaks.toml");
    if own_rules.is_file() {
        command.arg("--config").arg(own_rules);
    }
    let json = scan.json(command, Some(&report), &[0])?;
    let found = list(&json, "list")?.iter().map(|leak| {
        let copy = Path::new(leak["File"].as_str().unwrap_or_default());
        let number = copy.parent().and_then(Path::file_name).and_then(|name| name.to_str()?.parse::<usize>().ok());
        let file = number.and_then(|number| scan.files.get(number)).map_or(copy, PathBuf::as_path);
        let source = scan.place(&file.to_string_lossy().into(), &leak["StartLine"]);
        Finding::seen(source, &format!("gitleaks:{}", text(&leak["RuleID"])), text(&leak["Description"]))
    });
    Ok(found.collect())
}
