//! Help, the guide for agents and the reference page, all made from the table of verbs.

use clap::{Arg, ArgAction, Command};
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

/// The parser of the tools, which are the subcommands that are not verbs.
pub fn tool_command() -> Command {
    crate::tools::add_to(Command::new("uiproof").about(ABOUT).version(env!("CARGO_PKG_VERSION")))
}

/// The options that every verb takes.
fn shared_options() -> [Arg; 2] {
    let session = Arg::new("session").long("session").value_name("NAME");
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("print the envelope");
    [session.help("which session (default: $UIPROOF_SESSION, or `default`)"), json]
}

/// A verb or a condition as a subcommand, for its help and its completions.
fn verb_command(verb: &Verb) -> Command {
    let args = verb.params.iter().map(|param| match param.form {
        Form::Condition => param.arg().value_parser(CONDITIONS.iter().map(|verb| verb.name).collect::<Vec<_>>()),
        _ => param.arg(),
    });
    let lead = if verb.group == Group::Condition { "uiproof ensure" } else { "uiproof" };
    let command = Command::new(verb.name).about(verb.help).override_usage(format!("{lead} {}", verb.usage()));
    let command = command.args(args).disable_help_flag(true).hide_possible_values(true);
    // `type` and `press` have an optional target before their text.
    let command = command.allow_missing_positional(verb.params.first().is_some_and(|it| it.form == Form::Optional));
    match verb.group {
        Group::Check => command.after_help(format!("Conditions:\n{}", listing(CONDITIONS.iter()))),
        _ if verb.platforms != Platform::ALL => command.after_help(format!("Platforms: {}", platforms(verb))),
        _ => command,
    }
}

/// Tools and verbs together.
pub fn whole_command() -> Command {
    tool_command().subcommands(VERBS.iter().map(|verb| verb_command(verb).args(shared_options())))
}

/// The platforms that have a verb, in words.
pub fn platforms(verb: &Verb) -> String {
    verb.platforms.iter().map(|platform| platform.as_str()).collect::<Vec<_>>().join(", ")
}

/// Commands as clap lists them, one a line.
fn list(commands: impl Iterator<Item = Command>) -> String {
    let parent = Command::new("uiproof").disable_help_subcommand(true).help_template("{subcommands}");
    parent.subcommands(commands).render_help().to_string()
}

fn listing<'a>(verbs: impl Iterator<Item = &'a Verb>) -> String {
    list(verbs.map(|verb| Command::new(verb.synopsis()).about(verb.help)))
}

fn overview() -> String {
    let groups = GROUPS
        .map(|(group, title)| format!("\n{title}:\n{}", listing(VERBS.iter().filter(|verb| verb.group == group))));
    let options =
        Command::new("uiproof").args(shared_options()).disable_help_flag(true).help_template("{options}").render_help();
    format!(
        "{ABOUT}\n\nUsage: uiproof COMMAND [ARGUMENTS]\n{}\n\
         Every command above takes these. After `--`, no argument is an option.\n{options}\nTools:\n{}\n\
         More: uiproof help COMMAND | conditions | selectors. Agents start with `uiproof skills`.",
        groups.concat(),
        list(tool_command().get_subcommands().cloned()),
    )
}

/// The help on a topic, or the overview.
pub fn text(topic: Option<&str>) -> Result<String> {
    let topic = match topic {
        None | Some("commands") => return Ok(overview()),
        Some("conditions") => return Ok(listing(CONDITIONS.iter())),
        Some("selectors") => return Ok(SELECTOR_HELP.to_owned()),
        Some(topic) => topic,
    };
    let verb = verb_named(topic).or_else(|| CONDITIONS.iter().find(|verb| verb.name == topic));
    let command =
        verb.map(verb_command).or_else(|| tool_command().find_subcommand(topic).cloned()).ok_or_else(|| {
            Error::new(Code::InvalidArgs, format!("there is no help on {}", quote(topic))).hint("see `uiproof help`")
        })?;
    let mut command = command.bin_name(format!("uiproof {topic}"));
    Ok(if verb.is_some() { command.render_help() } else { command.render_long_help() }.to_string())
}

/// The parser suggests only verbs, but a mistyped command may have been meant as a tool.
pub fn with_tools_in_mind(name: &str) -> impl Fn(Error) -> Error {
    move |error| {
        let tools = tool_command();
        let names = tools.get_subcommands().map(Command::get_name).chain(VERBS.iter().map(|verb| verb.name));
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
