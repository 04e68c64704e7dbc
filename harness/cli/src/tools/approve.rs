//! `uiproof approve`. It is for a person, so MCP and HTTP do not offer it, and it has no flag that answers the prompt.

use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;

use uiproof_core::text::printable;
use uiproof_core::{Code, Error, Result};
use uiproof_evidence::Question;

use crate::terminal::print;

/// For a person at a terminal: answer the actions that [policy] confirm holds back
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    if !stdin().is_terminal() || !stdout().is_terminal() {
        return Err(Error::new(Code::PolicyDenied, "only a person at a terminal can approve an action")
            .hint("ask a person to run `uiproof approve` in this project"));
    }
    let questions = Question::waiting(&super::evidence_folders::evidence()?);
    if questions.is_empty() {
        print("no action is waiting");
    }
    for question in questions {
        let [session, url, action] = [&question.session, &question.url, &question.action].map(|text| printable(text));
        print(format!("session   {session}\nat        {url}\nwants to  {action}\nallow it once? [y/N]"));
        let mut reply = String::new();
        if stdin().read_line(&mut reply).unwrap_or(0) == 0 {
            break;
        }
        let approved = ["y", "yes"].contains(&reply.trim().to_lowercase().as_str());
        question.answer(approved)?;
        print(if approved { "approved" } else { "refused" });
    }
    Ok(ExitCode::SUCCESS)
}
