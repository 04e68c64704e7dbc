//! The files that a person opens first when a run did not pass.

use uiproof_core::text::printable;
use uiproof_core::{LogLine, Snapshot};

use crate::attribution::file_under_actions;
use crate::format::{EndRecord, Header, Since, StepRecord};

/// Whether a name in a run's folder is kept for a file of ours.
pub(crate) fn is_reserved(name: &str) -> bool {
    let names = "steps.txt tree.txt diff.txt logs.txt requests.txt app.txt screenshot.png video.mp4 trees.jsonl shots";
    names.split(' ').any(|ours| ours.eq_ignore_ascii_case(name))
}

/// Each file's name and text. The records have no secrets left in them.
pub(crate) fn files(
    header: &Header,
    steps: &[&StepRecord],
    end: &EndRecord,
    last: Option<&Snapshot>,
) -> [(&'static str, String); 5] {
    let (mut filed, mut filed_end) = (Vec::from_iter(steps.iter().copied().cloned()), end.clone());
    file_under_actions(&mut filed, &mut filed_end);
    let parts = || filed.iter().map(|step| (format!("step {}", step.index), &step.since));
    let parts = || parts().chain([("end".to_owned(), &filed_end.since)]);
    let listing = |none: &str, lines: fn(&Since) -> Vec<String>| {
        let lines = parts().flat_map(|(at, since)| lines(since).into_iter().map(move |line| format!("{at:<9} {line}")));
        or_else(lines.collect(), none)
    };
    let effect = end.since.effect.as_ref();
    let diff = match effect.zip(effect.and_then(|effect| steps.iter().find(|step| step.index == effect.step))) {
        Some((effect, step)) => {
            let changes = or_else(effect.changes.clone(), "Nothing changed.");
            format!("step {}  {}\n\n{changes}", step.index, printable(&step.command))
        }
        None => "There was no action, or what it changed is not known.\n".to_owned(),
    };
    [
        ("steps.txt", summary(header, steps, end)),
        ("tree.txt", tree(last)),
        ("diff.txt", diff),
        ("logs.txt", listing("Nothing was logged.", |since| since.logs.iter().map(log_line).collect())),
        ("requests.txt", listing("No request was seen.", |since| since.requests.iter().map(request_line).collect())),
    ]
}

pub(crate) fn tree(tree: Option<&Snapshot>) -> String {
    let Some(tree) = tree else { return "The screen could not be read.\n".to_owned() };
    let part = if tree.partial { "Only this part of the screen was read.\n\n" } else { "" };
    format!("url    {}\ntitle  {}\n\n{part}{}", printable(&tree.url), printable(&tree.title), tree.render())
}

pub(crate) fn log_line(line: &LogLine) -> String {
    format!("{} {}: {}", line.source, line.level, line.text)
}

fn request_line(request: &uiproof_core::Request) -> String {
    format!("{request} ({} ms)", request.millis)
}

/// The run from top to bottom: what ran, each step, and the verdict.
pub(crate) fn summary(header: &Header, steps: &[&StepRecord], end: &EndRecord) -> String {
    let device = [&header.device.name, &header.device.driver, &header.device.os];
    let device: Vec<&str> = device.into_iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
    let mut lines = vec![header.name.clone(), format!("{}  {}", header.at, device.join(", ")), String::new()];
    for step in steps {
        let source = step.source.as_ref().map(|source| format!("  ({source})")).unwrap_or_default();
        lines.push(format!("{:>3}  {:<12} {:>6} ms  {}{source}", step.index, step.status, step.millis, step.command));
        lines.extend(step.error.iter().map(|error| format!("{:29}{}: {error}", "", error.code)));
        lines.extend(step.notes.iter().map(|note| format!("{:29}{note}", "")));
    }
    lines.extend([String::new(), format!("verdict   {}", end.verdict)]);
    if let Some(error) = &end.error {
        lines.extend(error.causes.iter().map(|cause| format!("likely    {cause}")));
        lines.push(format!("cause     {}: {error}", error.code));
        lines.extend(end.source.iter().map(|source| format!("at        {source}")));
        lines.extend(error.nearest.iter().map(|nearest| format!("nearest   {nearest}")));
        lines.extend((!error.hint.is_empty()).then(|| format!("next      {}", error.hint)));
    }
    lines.extend(end.warnings.iter().map(|warning| format!("warning   {warning}")));
    or_else(lines, "")
}

/// `lines` as text that a terminal only shows, or `none` if there are none.
pub(crate) fn or_else(lines: Vec<String>, none: &str) -> String {
    if lines.is_empty() {
        return format!("{none}\n");
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
