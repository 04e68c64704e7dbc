//! A script as a file with one contract in it.

use std::io::Write;
use std::path::Path;
use std::process::{Command as Program, Stdio};

use uiproof_core::text::printable;
use uiproof_core::{
    Action, Button, Check, Clause, Command, Gesture, Operation, PhoneOperation, Platform, Point, Read, Result,
    TwoFingers, exact_duration,
};

use super::expressions::{Expressions, duration, entry, no_rust, path, pattern, string, stub};
use super::{PROPOSED, secrets};
use crate::script::{Guard, Op, Problem, Script, Spot, Step, every, swipe_end};

/// The name of a contract whose own name has no letter that an identifier can hold.
pub(super) const NAMELESS: &str = "contract_";

/// Keywords, and what the prelude and the written file already use.
const TAKEN: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield alert app button can cell checkbox \
    combobox containing contract core css dialog element ensures heading holds http_error id image label link list_item log \
    looks_like main matches_design matches_tree matches_tree_file menu_item millis never option page_error placeholder \
    radio regex requires response role row screen secret secs showing slider std switch tab text textbox title \
    uiproof url value variable accessible holds_async request";

const SHOWING: &str = "
/// Whatever shows these words: as its name, or else as its text, its value or its hint.
fn showing(words: impl Into<uiproof::Pattern>) -> Locator {
    let words: uiproof::Pattern = words.into();
    let drawn = label(words.clone()).or(text(words.clone()));
    drawn.or(value(words.clone())).or(placeholder(words))
}
";

const VARIABLE: &str = r#"
fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("set the environment variable {name}"))
}
"#;

/// Any text as a name in snake case.
pub(super) fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_").to_ascii_lowercase() {
        name if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) => format!("{NAMELESS}{name}"),
        name if TAKEN.split_whitespace().any(|taken| taken == name) => name + "_",
        name => name,
    }
}

/// The code as the project's rustfmt writes it. Without rustfmt, it stays as it is: valid, one statement a line.
pub(super) fn formatted(code: String, root: &Path) -> String {
    let format = || {
        let mut rustfmt = Program::new("rustfmt");
        rustfmt.args(["--edition", "2024"]).current_dir(root);
        let mut child = rustfmt.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        // rustfmt reads all of its input before it writes anything.
        let sent = child.stdin.take().is_some_and(|mut input| input.write_all(code.as_bytes()).is_ok());
        let output = child.wait_with_output().ok().filter(|output| sent && output.status.success())?;
        String::from_utf8(output.stdout).ok().filter(|text| !text.is_empty())
    };
    format().unwrap_or(code)
}

fn check_of(step: &Step) -> Option<&Check> {
    if let Some(Command::Check(check)) = step.op.command() { Some(check) } else { None }
}

#[derive(Default)]
struct Writer {
    platform: Platform,
    expressions: Expressions,
    body: Vec<String>,
    depth: usize,
    /// Whether copied text is ever pasted.
    pastes: bool,
    problems: Vec<Problem>,
}

/// `variables` are the names of the environment variables that stand for secrets in the script's texts.
pub(super) fn write(script: &Script, name: &str, variables: &[String]) -> Result<String, Vec<Problem>> {
    let (platform, name) = (script.platform.unwrap_or_default(), identifier(name));
    let mut writer = Writer { platform, depth: 1, ..Writer::default() };
    // What comes before the first `open` is the contract's setup, and the contract itself opens the app.
    let opening = script.steps.iter().position(|step| !step.op.prepares()).unwrap_or(script.steps.len());
    let (before, rest) = script.steps.split_at(opening);
    // The attribute takes only a literal, so a start that has a secret in it stays a step.
    let start = script.start.clone().filter(|start| !secrets::has_variable(start));
    let opens = start == script.start && matches!(rest.first(), Some(Step { op: Op::Open { .. }, .. }));
    let rest = &rest[usize::from(opens)..];
    let leading =
        rest.iter().map_while(check_of).take_while(|check| matches!(check.clause, Clause::Require | Clause::Never));
    let (leading, rest) = rest.split_at(leading.count());
    let trailing = rest.iter().rev().map_while(check_of).take_while(|check| check.clause == Clause::Ensure).count();
    let (middle, trailing) = rest.split_at(rest.len() - trailing);

    variables.iter().for_each(|name| writer.line(format!("app.conceal(&variable({name:?}));")));
    writer.steps(before);
    let setup = std::mem::take(&mut writer.body);
    let mut head: Vec<String> =
        script.description.lines().map(|line| format!("/// {}", printable(line)).trim_end().to_owned()).collect();
    head.push(attribute(script, &start, (!setup.is_empty()).then(|| format!("before_{name}"))));
    for step in leading.iter().chain(trailing) {
        let Some(check) = check_of(step) else { continue };
        let clause = match check.clause {
            Clause::Require => "requires",
            Clause::Never => "never",
            _ => "ensures",
        };
        head.extend((step.source.file == PROPOSED).then(|| format!("// {PROPOSED}")));
        match writer.expressions.check(check) {
            Ok(condition) => head.push(format!("#[{clause}({condition})]")),
            Err(error) => writer.problems.push(Problem { source: step.source.clone(), error }),
        }
    }
    if every(middle).iter().any(|step| step.op == Op::Paste) {
        writer.line("#[allow(unused_assignments)]");
        writer.line("let mut copied = String::new();");
        writer.pastes = true;
    }
    writer.steps(middle);
    if !writer.problems.is_empty() {
        return Err(writer.problems);
    }
    let function = |name: &str, body: &[String]| {
        let body = if body.is_empty() { String::new() } else { format!("\n{}\n", body.join("\n")) };
        format!("fn {name}(app: &mut Session<{platform:?}>) {{{body}}}\n")
    };
    let mut code: String =
        script.notes.iter().map(|note| format!("// {}\n", printable(without_folder(note)))).collect();
    code += "use uiproof::prelude::*;\n\n";
    if !setup.is_empty() {
        code += &(function(&format!("before_{name}"), &setup) + "\n");
    }
    code += &(head.join("\n") + "\n");
    code += &function(&name, &writer.body);
    code += if variables.is_empty() { "" } else { VARIABLE };
    Ok(code + if writer.expressions.uses_showing { SHOWING } else { "" })
}

/// A note starts with its file and line. The file's folder means nothing on another machine.
fn without_folder(note: &str) -> &str {
    let place = note.split_once(": ").map_or("", |(place, _)| place);
    &note[place.rfind(['/', '\\']).map_or(0, |slash| slash + 1)..]
}

fn attribute(script: &Script, start: &Option<String>, setup: Option<String>) -> String {
    let viewport = script.viewport.map(|(width, height)| format!("{width}x{height}"));
    let deadline = script.timeout.map(exact_duration);
    let keys = ["app", "device", "start", "viewport", "deadline"];
    let values = [&script.app, &script.device, start, &viewport, &deadline];
    let given = keys.iter().zip(values).filter_map(|(key, value)| Some(format!("{key} = {}", string(value.as_ref()?))));
    let arguments: Vec<String> = given.chain(setup.map(|setup| format!("setup({setup})"))).collect();
    if arguments.is_empty() { "#[contract]".to_owned() } else { format!("#[contract({})]", arguments.join(", ")) }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

impl Writer {
    fn line(&mut self, code: impl AsRef<str>) {
        self.body.push(format!("{}{}", "    ".repeat(self.depth), code.as_ref()));
    }

    fn block(&mut self, head: String, first: Option<String>, steps: &[Step], end: &str) {
        self.line(head + " {");
        self.depth += 1;
        if let Some(stop) = first {
            self.line(format!("if {stop} {{"));
            self.line("    break;");
            self.line("}");
        }
        self.steps(steps);
        self.depth -= 1;
        self.line(end);
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            if step.source.file == PROPOSED {
                self.line(format!("// {PROPOSED}"));
            }
            if let Err(error) = self.step(&step.op) {
                self.problems.push(Problem { source: step.source.clone(), error });
            }
        }
    }

    /// The test that all the guards hold, or with `hold` false, that one does not.
    fn guards(&mut self, guards: &[Guard], hold: bool) -> Result<String> {
        let test = |guard: &Guard| {
            let comparison = if guard.present == hold { ">" } else { "==" };
            Ok(format!("app.count({}) {comparison} 0", self.expressions.locator(&guard.target)?))
        };
        Ok(guards.iter().map(test).collect::<Result<Vec<_>>>()?.join(if hold { " && " } else { " || " }))
    }

    fn spots(&mut self, spots: &[&Spot]) -> Vec<String> {
        if spots.iter().any(|spot| spot.relative) {
            self.line("let (width, height) = app.snapshot().size();");
        }
        let code = |spot: &&Spot| match spot.relative {
            true => format!("width * {:?}, height * {:?}", spot.x, spot.y),
            false => format!("{:?}, {:?}", spot.x, spot.y),
        };
        spots.iter().map(code).collect()
    }

    fn step(&mut self, op: &Op) -> Result<()> {
        let call = match op {
            // A contract's evidence has its own pictures and trees, and every step waits for the app to settle.
            Op::Screenshot(..) | Op::Run(Command::Read(Read::Snapshot | Read::Screenshot(_))) => return Ok(()),
            Op::Pause(time) => {
                self.line(format!(
                    "// The script slept for {} ms here; a contract waits for the app to settle.",
                    time.as_millis()
                ));
                return Ok(());
            }
            Op::Open { activate: Some(_), .. } if self.platform == Platform::Web => return Ok(()),
            Op::Open { activate: Some(_), .. } => "activate()".to_owned(),
            Op::Open { target: None, .. } => "launch()".to_owned(),
            Op::Open { target: Some(start), .. } => format!("launch_at({})", string(start)),
            Op::Run(command) | Op::Recorded(command, _) => match command {
                Command::Act(action) => self.action(action)?,
                Command::Check(check) => return self.check(check),
                Command::Read(Read::One(target) | Read::Attribute { target, .. }) => {
                    format!("require({}.visible())", self.expressions.locator(target)?)
                }
                Command::Read(_) => return Ok(()),
            },
            Op::TapAt(spot) => format!("click_at({})", self.spots(&[spot])[0]),
            Op::Swipe(from, to, time) => {
                format!("swipe(({}), {})", self.spots(&[from, to]).join("), ("), duration(*time))
            }
            Op::SwipeFrom(target, direction, time) => {
                let target = self.expressions.locator(target)?;
                self.line(format!("let area = app.one({target}).bounds().expect(\"it is on screen\");"));
                self.line("let (x, y) = (area.x + area.width / 2.0, area.y + area.height / 2.0);");
                let to = match swipe_end(*direction) {
                    (share, true) => format!("app.snapshot().size().0 * {share:?}, y"),
                    (share, false) => format!("x, app.snapshot().size().1 * {share:?}"),
                };
                self.line(format!("let end = ({to});"));
                format!("swipe((x, y), end, {})", duration(*time))
            }
            Op::ScrollToEnd(_) => {
                return Err(no_rust("scrolling to the end").hint("scroll to an element, with --until"));
            }
            Op::Deferred(..) => {
                return Err(no_rust("JavaScript, or what uses its results,").hint("write this part in Rust by hand"));
            }
            Op::Copy(target) if !self.pastes => format!("require({}.visible())", self.expressions.locator(target)?),
            Op::Copy(target) => {
                let target = self.expressions.locator(target)?;
                self.line(format!("let source = app.one({target});"));
                self.line("copied = source.value().map_or(source.name(), str::to_owned);");
                return Ok(());
            }
            Op::Paste => "type_text(&copied)".to_owned(),
            Op::Assert(label, holds) => format!("expect(holds({}, || {holds}).within(secs(0)))", string(label)),
            Op::When(guards, steps) => {
                let test = self.guards(guards, true)?;
                self.block(format!("if {test}"), None, steps, "}");
                return Ok(());
            }
            Op::Repeat(u32::MAX, guards, steps) => {
                let test = self.guards(guards, true)?;
                self.block(format!("while {test}"), None, steps, "}");
                return Ok(());
            }
            Op::Repeat(times, guards, steps) => {
                let stop = Some(self.guards(guards, false)?).filter(|test| !test.is_empty());
                self.block(format!("for _ in 0..{times}"), stop, steps, "}");
                return Ok(());
            }
            Op::Optional(steps) if steps.iter().all(|step| step.op == Op::Optional(Vec::new())) => return Ok(()),
            Op::Optional(steps) => {
                self.block("let _ = app.attempt(|app|".to_owned(), None, steps, "});");
                return Ok(());
            }
        };
        self.line(format!("app.{call};"));
        Ok(())
    }

    fn check(&mut self, check: &Check) -> Result<()> {
        let condition = self.expressions.check(check)?;
        self.line(format!("app.{}({condition});", check.clause.verb()));
        Ok(())
    }

    fn action(&mut self, action: &Action) -> Result<String> {
        let mut locator = |locator| self.expressions.locator(locator);
        Ok(match action {
            Action::Element { target, gesture, waive } => {
                let waive = waive.map(|waive| format!(".waive(Waiver::{waive:?})"));
                let (gesture, position) = gesture.and_position();
                let position = position.map(|Point { x, y }| format!(".at({x:?}, {y:?})"));
                let target = locator(target)? + &waive.unwrap_or_default() + &position.unwrap_or_default();
                let (method, rest) = self.gesture(gesture)?;
                let method = method.replace('-', "_");
                format!("{method}({})", [target].into_iter().chain(rest).collect::<Vec<_>>().join(", "))
            }
            Action::Drag { from, to, hold: None } => format!("drag({}, {})", locator(from)?, locator(to)?),
            Action::Drag { from, to, hold: Some(time) } => {
                format!("hold_and_drag({}, {}, {})", locator(from)?, duration(*time), locator(to)?)
            }
            Action::Scroll { direction, inside, until } => match (inside, until, format!("Direction::{direction:?}")) {
                (None, None, way) => format!("scroll({way})"),
                (Some(area), None, way) => format!("scroll_in({}, {way})", locator(area)?),
                (None, Some(target), way) => format!("scroll_until({way}, {})", locator(target)?),
                (Some(area), Some(target), way) => {
                    format!("scroll_in_until({}, {way}, {})", locator(area)?, locator(target)?)
                }
            },
            Action::Device(operation) => self.operation(operation)?,
        })
    }

    /// The method, and its argument after the target.
    fn gesture(&self, gesture: &Gesture) -> Result<(&'static str, Option<String>)> {
        let has_mouse = matches!(self.platform, Platform::Web | Platform::Desktop);
        Ok(match gesture {
            Gesture::Click { button, count, modifiers } => match (button, count, &modifiers[..]) {
                (Button::Left, 1, []) => ("click", None),
                (Button::Left, 2, []) => ("double_click", None),
                (Button::Right, 1, []) if has_mouse => ("right_click", None),
                (Button::Middle, 1, []) if has_mouse => ("middle_click", None),
                (Button::Left, 1, held) if has_mouse => {
                    let held: Vec<String> = held.iter().map(|key| format!("{key:?}")).collect();
                    ("click_with", Some(string(&held.join("+"))))
                }
                _ => return Err(no_rust("this kind of click")),
            },
            Gesture::LongPress(time) => ("long_press", Some(duration(*time))),
            Gesture::Fill { text, reads_as } => {
                let reads_as = reads_as.as_ref().map(|shown| format!(".reads_as({})", string(shown)));
                ("fill", Some(entry(text) + &reads_as.unwrap_or_default()))
            }
            Gesture::Type(text) => ("type_into", Some(entry(text))),
            Gesture::Press(chord) => ("press_on", Some(string(&chord.to_string()))),
            Gesture::Select(options) => match &options[..] {
                [] => ("select_none", None),
                [option] => ("select", Some(string(option))),
                _ => ("select_many", Some(list(options.iter().map(|option| string(option))))),
            },
            Gesture::Upload(files) => ("upload", Some(list(files.iter().map(|file| path(file))))),
            // Any other gesture is the method that is named after its verb, with its arguments as strings.
            _ => {
                let arguments: Vec<String> = gesture.arguments().iter().map(|(_, value)| string(value)).collect();
                (gesture.words().0, (!arguments.is_empty()).then(|| arguments.join(", ")))
            }
        })
    }

    fn operation(&self, operation: &Operation) -> Result<String> {
        use Operation::*;
        let point = |point: &Point| format!("{:?}, {:?}", point.x, point.y);
        Ok(match operation {
            Launch(None) => "launch()".to_owned(),
            Launch(Some(start)) => format!("launch_at({})", string(start)),
            Goto(url) if self.platform == Platform::Web => format!("goto({})", string(url)),
            Goto(link) => format!("open_link({})", string(link)),
            Phone(operation) => phone_operation(operation),
            Install(file) => format!("install({})", path(file)),
            Press(chord) => format!("press({})", string(&chord.to_string())),
            Type(text) => format!("type_text({})", entry(text)),
            ClickAt(at) => format!("click_at({})", point(at)),
            Swipe { from, to, duration: time } => {
                format!("swipe(({}), ({}), {})", point(from), point(to), duration(*time))
            }
            Answer { accept: false, .. } => "dismiss_dialog()".to_owned(),
            Answer { text: None, .. } => "accept_dialog()".to_owned(),
            Answer { text: Some(text), .. } => format!("answer_dialog({})", string(text)),
            SetClipboard(text) => format!("set_clipboard({})", string(text)),
            NewWindow(url) => format!("new_window({})", string(url)),
            SwitchWindow(which) => format!("switch_window({})", pattern(which)),
            FocusWindow(_) => return Err(no_rust("a window's id").hint("switch to the window by its title")),
            MoveWindow(to) => format!("move_window({})", point(to)),
            Resize { width, height } => format!("resize({width}, {height})"),
            Rotate(orientation) => format!("rotate(Orientation::{orientation:?})"),
            SetTheme(theme) => format!("set_theme(Theme::{theme:?})"),
            SetPermission { name, .. } => format!("{}({})", operation.words().0, string(name)),
            Stub(rule) => format!("stub({}, {})", string(&rule.url), stub(rule)),
            Unstub(Some(glob)) => format!("unstub({})", string(glob)),
            Unstub(None) => "unstub_all()".to_owned(),
            SetOffline(offline) => format!("set_offline({offline})"),
            SetHeader { name, value } | SetCookie { name, value } | SetBasicAuth { user: name, password: value } => {
                format!("{}({}, {})", operation.words().0.replace('-', "_"), string(name), entry(value))
            }
            SetPosition { latitude, longitude } => format!("set_position({latitude:?}, {longitude:?})"),
            AddInitScript(script) => format!("add_init_script({})", string(script)),
            AdvanceClock(time) => format!("advance_clock({})", duration(*time)),
            SetClock(time) => {
                format!(
                    "set_clock(std::time::UNIX_EPOCH {} millis({}))",
                    if *time < 0 { '-' } else { '+' },
                    time.unsigned_abs()
                )
            }
            Evaluate(script) => format!("eval({})", string(script)),
            SaveState(file) => format!("save_state({})", path(file)),
            DownloadTo(file) => format!("download_to({})", path(file)),
            LoadState(file) => format!("load_state({})", path(file)),
            Terminate | ClearData | Back | Forward | Reload | Home | HideKeyboard | CloseWindow | Download => {
                format!("{}()", operation.words().0.replace('-', "_"))
            }
        })
    }
}

fn phone_operation(operation: &PhoneOperation) -> String {
    match (operation, &operation.arguments()[..]) {
        (PhoneOperation::Activate(_), [(_, json)]) => format!("activate_with({})", string(json)),
        (PhoneOperation::TwoFingers(TwoFingers { at, scale, degrees, by }), _) => {
            let at = at.map_or("None".to_owned(), |Point { x, y }| format!("Some(({x:?}, {y:?}))"));
            format!("two_fingers({at}, {scale:?}, {degrees:?}, ({:?}, {:?}))", by.x, by.y)
        }
        (PhoneOperation::Push(payload), _) => format!("push({})", string(payload)),
        (PhoneOperation::AddMedia(file), _) => format!("add_media({})", path(file)),
        _ => format!("{}()", operation.verb().replace('-', "_")),
    }
}
