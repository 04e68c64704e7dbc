//! A session as a `.ad` script.

use uiproof_core::Platform;
use uiproof_core::address::is_url;
use uiproof_core::grammar::{quote_word, to_line};
use uiproof_core::text::{printable, quote};

use super::{PROPOSED, secrets};
use crate::script::{Op, Problem, Script, unsupported};

/// Spells the variables that stand for secrets. Text from the app must not be taken for one when the line is read.
fn literal(line: &str) -> String {
    secrets::fill_in(&line.replace("${", r"\${"), |name| format!("${{{name}}}"))
}

pub(super) fn write(script: &Script) -> Result<String, Vec<Problem>> {
    let comments = script.description.lines().chain(script.notes.iter().map(String::as_str));
    let mut lines: Vec<String> = comments.map(|line| format!("# {}", printable(line))).collect();
    let platform = script.platform.unwrap_or_default();
    // An address is the first thing that a reader looks for, so it stands in the `open` line.
    let address = script.app.as_ref().filter(|app| platform == Platform::Web && is_url(app) && script.start.is_none());
    let mut context = format!("context platform={}", platform.as_str());
    for (key, value) in [("app", script.app.as_ref().filter(|_| address.is_none())), ("device", script.device.as_ref())]
    {
        let value = value.map(|value| if quote_word(value) == *value { value.clone() } else { quote(value) });
        context.extend(value.map(|value| format!(" {key}={value}")));
    }
    lines.push(literal(&context));
    let (mut address, mut viewport, mut problems) = (address, script.viewport, Vec::new());
    for step in &script.steps {
        lines.extend((step.source.file == PROPOSED).then(|| format!("# {PROPOSED}")));
        let line = match &step.op {
            Op::Open { target, .. } => {
                let target = target.as_ref().or(address.take()).map(|target| format!(" {}", quote_word(target)));
                let viewport = viewport.take().map(|(width, height)| format!(" --viewport {width}x{height}"));
                Ok(format!("open{}{}", target.unwrap_or_default(), viewport.unwrap_or_default()))
            }
            Op::Run(command) => to_line(command),
            Op::Recorded(command, identity) => {
                lines.push(identity.comment());
                to_line(command)
            }
            _ => Err(unsupported("this step in a script")),
        };
        match line {
            Ok(line) => lines.push(literal(&line)),
            Err(error) => problems.push(Problem { source: step.source.clone(), error }),
        }
    }
    if problems.is_empty() { Ok(lines.join("\n") + "\n") } else { Err(problems) }
}
