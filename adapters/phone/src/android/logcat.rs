//! The app's log, and the crashes and hangs that the system logs about it.

use std::collections::HashSet;

use uiproof_core::text::shorten;
use uiproof_core::{Code, Deadline, Error, Event, LogLine, Result};

use super::adb::Shell;

const DUMP: [&str; 8] = ["logcat", "-d", "-b", "main,system,crash", "-v", "threadtime", "-v", "epoch"];

/// One line in the `threadtime` format.
struct Line<'a> {
    time: &'a str,
    pid: u32,
    level: &'a str,
    tag: &'a str,
    message: &'a str,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut rest = line;
        let mut word = || {
            let (word, after) = rest.trim_start().split_once(' ')?;
            rest = after;
            Some(word)
        };
        // The time is seconds since 1970, or a date and a time of day.
        let time = word().and_then(|first| if first.contains('-') { word() } else { Some(first) })?;
        let (pid, _thread, level) = (word()?.parse().ok()?, word()?, word()?);
        let (tag, message) = rest.split_once(": ").or_else(|| rest.split_once(':'))?;
        Some(Line { time, pid, level, tag: tag.trim(), message })
    }

    fn log_line(&self) -> LogLine {
        let level = match self.level {
            "V" | "D" => "debug",
            "I" => "info",
            "W" => "warning",
            _ => "error",
        };
        LogLine { source: "logcat".into(), level: level.into(), text: format!("{}: {}", self.tag, self.message) }
    }
}

/// The lines of a saved log in logcat's `threadtime` format.
pub fn parse_log(text: &str) -> Vec<LogLine> {
    text.lines().filter_map(Line::parse).map(|line| line.log_line()).collect()
}

/// Follows the log. It is read on demand, so that whatever was logged before a call is in its answer.
#[derive(Default)]
pub(crate) struct Logcat {
    package: String,
    pids: HashSet<u32>,
    /// The latest time that was read, and the lines that were read with that time.
    last_time: String,
    lines_at_last_time: Vec<String>,
}

impl Logcat {
    /// Starts at the log's end, so that an earlier run's crash is not this one's.
    pub fn start(shell: &Shell, package: &str, deadline: Deadline) -> Result<Self> {
        let mut logcat = Logcat { package: package.into(), last_time: "1.000".into(), ..Logcat::default() };
        logcat.new_events(&dump(shell, ["-t", "1"], deadline)?);
        logcat.read(shell, deadline)?;
        logcat.pids.clear();
        Ok(logcat)
    }

    /// Whether the app's process lives. Its lines count as the app's from now on.
    pub fn find_process(&mut self, shell: &Shell, deadline: Deadline) -> Result<bool> {
        let output = shell.query(&["pidof", &self.package], deadline)?;
        let pids: Vec<u32> = output.text().split_whitespace().filter_map(|pid| pid.parse().ok()).collect();
        self.pids.extend(&pids);
        // Only silence means that there is none.
        if pids.is_empty() && !output.text().trim().is_empty() {
            return Err(Error::unsupported(format!("finding the app's process: {}", output.summary())));
        }
        Ok(!pids.is_empty())
    }

    /// What has been logged since the last call.
    pub fn read(&mut self, shell: &Shell, deadline: Deadline) -> Result<Vec<Event>> {
        Ok(self.new_events(&dump(shell, ["-T", &self.last_time], deadline)?))
    }

    fn new_events(&mut self, log: &str) -> Vec<Event> {
        let mut repeats = self.lines_at_last_time.clone();
        let mut lines = Vec::new();
        for (text, line) in log.lines().filter_map(|text| Some((text, Line::parse(text)?))) {
            if let Some(seen) = repeats.iter().position(|seen| seen == text) {
                repeats.swap_remove(seen);
                continue;
            }
            // Lines come in the order that they arrived in, which is not always that of their times.
            if (line.time.len(), line.time) > (self.last_time.len(), &self.last_time) {
                (self.last_time, self.lines_at_last_time) = (line.time.to_owned(), Vec::new());
            }
            if line.time == self.last_time {
                self.lines_at_last_time.push(text.to_owned());
            }
            lines.push(line);
        }
        let mut events = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            if let Some(pid) = self.started(line) {
                self.pids.insert(pid);
            }
            let next = |skip: usize| {
                let mut same = lines[at + 1..].iter().filter(|next| (next.pid, next.tag) == (line.pid, line.tag));
                same.nth(skip).map(|next| format!(": {}", shorten(next.message, 300))).unwrap_or_default()
            };
            let about = |start: &str| line.message.strip_prefix(start).is_some_and(|rest| self.is_ours(rest));
            let own = self.pids.contains(&line.pid);
            events.extend(own.then(|| Event::Log(line.log_line())));
            events.extend(match line.tag {
                "AndroidRuntime" if about("Process: ") => {
                    Some(Event::Crash(format!("{} threw{}", self.package, next(0))))
                }
                "libc" if own && line.message.starts_with("Fatal signal") => {
                    Some(Event::Crash(line.message.to_owned()))
                }
                "ActivityManager" if about("ANR in ") => {
                    Some(Event::Hang(format!("{} is not responding{}", self.package, next(1))))
                }
                _ => None,
            });
        }
        events
    }

    /// Whether `text` starts with the name of one of the app's processes.
    fn is_ours(&self, text: &str) -> bool {
        text.strip_prefix(&self.package).is_some_and(|rest| rest.is_empty() || rest.starts_with([',', ':', '/', ' ']))
    }

    /// The pid in `Start proc 123:com.example/u0a1 for activity`.
    fn started(&self, line: &Line<'_>) -> Option<u32> {
        let (pid, process) = line.message.strip_prefix("Start proc ")?.split_once(':')?;
        pid.parse().ok().filter(|_| line.tag == "ActivityManager" && self.is_ours(process))
    }
}

fn dump(shell: &Shell, range: [&str; 2], deadline: Deadline) -> Result<String> {
    let output = shell.query(&[&DUMP[..], &range].concat(), deadline)?;
    if output.status != 0 {
        return Err(Error::new(Code::ConnectionLost, format!("the device's log cannot be read: {}", output.summary()))
            .hint("turn on the logger buffers in the developer options"));
    }
    Ok(output.text())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_events(logcat: &mut Logcat, log: &str) -> Vec<String> {
        let words = |event| match event {
            Event::Log(line) => line.text,
            other => format!("{other:?}"),
        };
        logcat.new_events(log).into_iter().map(words).collect()
    }

    #[test]
    fn lines_are_given_once_and_only_the_apps() {
        let mut logcat = Logcat {
            package: "a.b".into(),
            pids: HashSet::new(),
            last_time: String::new(),
            lines_at_last_time: Vec::new(),
        };
        let first = "--------- beginning of main\n  5.000 1 1 I ActivityManager: Start proc 7:a.b/u0a1 for activity\n\
            5.001 8 8 E AndroidRuntime: Process: a.bc, PID: 8\n5.002 7 7 I Shop    : tick\n";
        assert_eq!(new_events(&mut logcat, first), ["Shop: tick"]);
        let second =
            "5.002 7 7 I Shop    : tick\r\n5.002 7 7 I Shop    : tick\r\n5.003 7 9 F libc    : Fatal signal 11\r\n";
        assert_eq!(
            new_events(&mut logcat, second),
            ["Shop: tick", "libc: Fatal signal 11", "Crash(\"Fatal signal 11\")"]
        );
        new_events(&mut logcat, "10.005 7 7 I Shop    : early\n9.004 7 8 I Shop    : late\n");
        assert_eq!(logcat.last_time, "10.005");
    }
}
