//! Help, the guide for agents and the reference page, all made from the table of verbs.

use clap::{Arg, ArgAction};
use uiproof_core::grammar::{CONDITIONS, Form, Group, SELECTOR_HELP, VERBS, Verb, verb_named};
use uiproof_core::text::{quote, suggest};
use uiproof_core::{Code, Error, Platform, Result};

const ABOUT: &str = "uiproof drives and checks web, desktop, Android and iOS apps.";

const GROUPS: [(Group, &str); 5] = [
    (Group::Session, "Sessions"),
    (Group::Read, "Reading"),
    (Group::Element, "Acting on an element"),
    (Group::Check, "Checking"),
    (Group::Device, "Acting on the app or device"),
];

const OPTIONS: &str = "\
Every command above takes:
  --session NAME  which session (default: $UIPROOF_SESSION, or `default`)
  --json          print the envelope
  --              no later argument is an option";

/// The parser of the tools, which are the subcommands that are not verbs.
pub fn tool_command() -> clap::Command {
    crate::tools::add_to(clap::Command::new("uiproof").about(ABOUT).version(env!("CARGO_PKG_VERSION")))
}

/// Tools and verbs together, for shell completions.
pub fn whole_command() -> clap::Command {
    let verbs = VERBS.iter().map(|verb| {
        let params = verb.params.iter().map(|param| {
            let arg = Arg::new(param.name).help(param.help);
            match param.form {
                Form::Condition => arg.value_parser(CONDITIONS.iter().map(|verb| verb.name).collect::<Vec<_>>()),
                Form::Switch => arg.long(param.name).action(ArgAction::SetTrue),
                Form::Value(value) | Form::Values(value) => arg.long(param.name).value_name(value),
                _ => arg,
            }
        });
        let shared = [Arg::new("session").long("session"), Arg::new("json").long("json").action(ArgAction::SetTrue)];
        clap::Command::new(verb.name).about(verb.help).args(params).args(shared)
    });
    tool_command().subcommands(verbs)
}

/// The platforms that have a verb, in words.
pub fn platforms(verb: &Verb) -> String {
    verb.platforms.iter().map(|platform| platform.as_str()).collect::<Vec<_>>().join(", ")
}

fn columns(rows: impl IntoIterator<Item = (String, String)>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = rows.iter().map(|(left, _)| left.len()).max().unwrap_or(0);
    rows.iter().map(|(left, right)| format!("  {left:width$}  {right}").trim_end().to_owned() + "\n").collect()
}

fn listing<'a>(verbs: impl Iterator<Item = &'a Verb>) -> String {
    columns(verbs.map(|verb| (verb.synopsis(), verb.help.to_owned())))
}

fn overview() -> String {
    let mut out = format!("{ABOUT}\n\nUsage: uiproof COMMAND [ARGUMENTS]\n");
    for (group, title) in GROUPS {
        out += &format!("\n{title}:\n{}", listing(VERBS.iter().filter(|verb| verb.group == group)));
    }
    let tools = tool_command();
    let tools = tools.get_subcommands().filter(|tool| !tool.is_hide_set());
    let tools =
        columns(tools.map(|tool| (tool.get_name().to_owned(), tool.get_about().unwrap_or_default().to_string())));
    format!(
        "{out}\n{OPTIONS}\n\nTools:\n{tools}\nMore: uiproof help COMMAND | conditions | selectors. Agents start with `uiproof skills`."
    )
}

fn page(verb: &Verb) -> String {
    let lead = if verb.group == Group::Condition { "uiproof ensure" } else { "uiproof" };
    let mut out = format!("{}.\n\nUsage: {lead} {}\n", verb.help, verb.usage());
    let explained = verb.params.iter().filter(|param| !param.help.is_empty());
    out += &columns(explained.map(|param| (param.usage(), param.help.to_owned())));
    if verb.platforms != Platform::ALL {
        out += &format!("\nPlatforms: {}\n", platforms(verb));
    }
    if verb.group == Group::Check {
        out += &format!("\nConditions:\n{}", listing(CONDITIONS.iter()));
    }
    out
}

/// The help on a topic, or the overview.
pub fn text(topic: Option<&str>) -> Result<String> {
    let Some(topic) = topic.filter(|topic| *topic != "commands") else { return Ok(overview()) };
    if let Some(verb) = verb_named(topic).or_else(|| CONDITIONS.iter().find(|verb| verb.name == topic)) {
        return Ok(page(verb));
    }
    match (topic, tool_command().find_subcommand(topic)) {
        ("conditions", _) => Ok(columns(CONDITIONS.iter().map(|verb| (verb.synopsis(), verb.help.to_owned())))),
        ("selectors", _) => Ok(SELECTOR_HELP.to_owned()),
        (_, Some(tool)) => Ok(tool.clone().bin_name(format!("uiproof {topic}")).render_long_help().to_string()),
        _ => {
            Err(Error::new(Code::InvalidArgs, format!("there is no help on {}", quote(topic)))
                .hint("see `uiproof help`"))
        }
    }
}

/// The grammar suggests only verbs, but a mistyped command may have been meant as a tool.
pub fn with_tools_in_mind(name: &str) -> impl Fn(Error) -> Error {
    move |error| {
        let tools = tool_command();
        let names = tools.get_subcommands().map(clap::Command::get_name).chain(VERBS.iter().map(|verb| verb.name));
        match suggest(name, names).filter(|near| crate::tools::has(near) && verb_named(name).is_none()) {
            Some(near) => error.hint(format!("did you mean `{near}`?")),
            None => error,
        }
    }
}

/// Verbs with their positional arguments, on one line.
pub fn synopses<'a>(verbs: impl Iterator<Item = &'a Verb>) -> String {
    verbs.map(Verb::synopsis).collect::<Vec<_>>().join("; ")
}

/// The guide for agents.
pub fn skill() -> String {
    let groups = GROUPS
        .map(|(group, title)| format!("- {title}: {}", synopses(VERBS.iter().filter(|verb| verb.group == group))));
    include_str!("skill.md")
        .replace("{selectors}", SELECTOR_HELP)
        .replace("{commands}", &groups.join("\n"))
        .replace("{conditions}", &synopses(CONDITIONS.iter()))
}

/// The reference page in the docs.
pub fn reference() -> String {
    let table = |title: &str, verbs: Vec<&Verb>| {
        let rows = verbs.iter().map(|verb| {
            let options = verb.params.iter().filter(|param| !param.help.is_empty() && param.help != "ref or selector");
            let options: Vec<String> = options.map(|param| format!("`{}` {}", param.usage(), param.help)).collect();
            let on = if verb.platforms == Platform::ALL { "all".to_owned() } else { platforms(verb) };
            format!("| `{}` | {} | {} | {on} |\n", verb.synopsis(), verb.help, options.join("<br>"))
        });
        format!(
            "\n## {title}\n\n| Usage | Meaning | Arguments | Platforms |\n|---|---|---|---|\n{}",
            rows.collect::<String>()
        )
    };
    let groups = GROUPS.map(|(group, title)| table(title, VERBS.iter().filter(|verb| verb.group == group).collect()));
    format!(
        "# Commands\n\n`uiproof capabilities --markdown` writes this page from the table that the parser uses. \
         [agents.md](agents.md) explains refs,\nsessions and replies.\n\n## Targets\n\n```text\n{SELECTOR_HELP}\n```\n{}{}",
        groups.concat(),
        table("Conditions", CONDITIONS.iter().collect())
    )
}
