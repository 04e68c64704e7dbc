//! A paused contract, whose session other processes of this user can drive.
//!
//! It listens on loopback, and leaves its port and a token in the user's private folder. Each connection carries one
//! line of JSON in each direction.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uiproof_core::text::printable;
use uiproof_core::{Code, Command, Entry, Error, Output, Platform, Result};
use uiproof_engine::Engine;
use uiproof_support::{Lock, runtime_folder};

/// A pause that nobody uses for this long ends by itself.
const IDLE: Duration = Duration::from_secs(30 * 60);
const POLL: Duration = Duration::from_millis(10);
/// How long a client has to send its line, and the contract to answer it.
const SEND_TIME: Duration = Duration::from_secs(5);
const ANSWER_TIME: Duration = Duration::from_secs(300);
const MAX_BYTES_IN_A_MESSAGE: u64 = 256 << 20;
const MAX_PAUSED: usize = 64;

/// How often Enter has been pressed in the terminal. Without a terminal, standard input is left alone.
static ENTERS: LazyLock<&AtomicUsize> = LazyLock::new(|| {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    if io::stdin().is_terminal() {
        std::thread::spawn(|| {
            io::stdin().lines().map_while(Result::ok).for_each(|_| _ = COUNT.fetch_add(1, Ordering::SeqCst))
        });
    }
    &COUNT
});

/// How to reach a paused contract.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Paused {
    /// The session name that it goes by, such as `paused-1`.
    pub session: String,
    /// The contract's name.
    pub contract: String,
    /// Its project's folder.
    pub root: PathBuf,
    /// Its platform.
    pub platform: Platform,
    port: u16,
    token: String,
}

#[derive(Serialize, Deserialize)]
enum Ask {
    /// A command, and the value of its secret, which a command does not carry between processes.
    Run(Box<Command>, Option<String>),
    Redact(String),
    Resume,
}

fn folder() -> Result<PathBuf> {
    runtime_folder().map(|folder| folder.join("paused"))
}

fn send(mut stream: &TcpStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

fn receive<T: DeserializeOwned>(stream: &TcpStream, time: Duration) -> io::Result<T> {
    stream.set_read_timeout(Some(time))?;
    let mut line = String::new();
    BufReader::new(stream.take(MAX_BYTES_IN_A_MESSAGE)).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

/// Tells the user, and serves `engine` until the pause is ended. `why` follows the contract's name.
pub(crate) fn serve(engine: &mut Engine, contract: &str, root: &Path, why: &str) -> Result<()> {
    let failed = |cause: io::Error| Error::new(Code::DeviceUnavailable, format!("could not pause: {cause}"));
    let mut names = (1..=MAX_PAUSED).map(|number| format!("paused-{number}"));
    let free = names.find_map(|name| Lock::try_acquire(&name).map(|lock| Some((name, lock?))).transpose());
    let (session, _lock) = free.ok_or_else(|| failed(io::Error::other("too many contracts are paused")))??;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
    listener.set_nonblocking(true).map_err(failed)?;
    let paused = Paused {
        contract: contract.to_owned(),
        root: root.to_owned(),
        platform: engine.device().platform,
        port: listener.local_addr().map_err(failed)?.port(),
        token: uuid::Uuid::new_v4().to_string(),
        session,
    };
    let (folder, json) = (folder()?, serde_json::to_vec(&paused).map_err(|cause| failed(cause.into()))?);
    let file = folder.join(&paused.session);
    std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&file, json)).map_err(failed)?;

    let (name, enters) = (&paused.session, ENTERS.load(Ordering::SeqCst));
    let enter = if io::stdin().is_terminal() { ", or press Enter" } else { "" };
    // libtest hides what goes through the printing macros.
    let _ = io::stderr().write_all(
        format!(
            "\nPAUSED {}  {why}\n  look      uiproof snapshot --session {name}\n  go on     uiproof close --session {name}{enter}\n",
            printable(contract)
        )
        .as_bytes(),
    );
    let mut used = Instant::now();
    while used.elapsed() < IDLE && ENTERS.load(Ordering::SeqCst) == enters {
        let Ok((stream, _)) = listener.accept() else {
            std::thread::sleep(POLL);
            continue;
        };
        let asked = stream.set_nonblocking(false).and_then(|()| receive::<(String, Ask)>(&stream, SEND_TIME));
        let Some((_, ask)) = asked.ok().filter(|(token, _)| *token == paused.token) else { continue };
        // A client that has gone needs no answer.
        let _ = match ask {
            Ask::Run(mut command, secret) => {
                if let Some(Entry::Secret { value, .. }) = command.entry_mut() {
                    *value = secret.map(Into::into);
                }
                send(&stream, &engine.run_while_paused(&command))
            }
            Ask::Redact(text) => send(&stream, &engine.redact(&text)),
            Ask::Resume => {
                let _ = std::fs::remove_file(&file);
                return send(&stream, &()).or(Ok(()));
            }
        };
        used = Instant::now();
    }
    std::fs::remove_file(&file).or(Ok(()))
}

impl Paused {
    /// Every contract of this user's that is paused now.
    pub fn all() -> Vec<Paused> {
        let files = folder().ok().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let known = files.filter_map(|file| serde_json::from_slice::<Paused>(&std::fs::read(file.path()).ok()?).ok());
        // A contract that was killed leaves its file, but not its lock.
        let mut all: Vec<Paused> = known.filter(|one| matches!(Lock::try_acquire(&one.session), Ok(None))).collect();
        all.sort_by_key(|one| (one.session.len(), one.session.clone()));
        all
    }

    /// Whether its project holds `folder`, or lies in it.
    pub fn is_near(&self, folder: &Path) -> bool {
        let [root, folder] = [&*self.root, folder].map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        root.starts_with(&folder) || folder.starts_with(&root)
    }

    /// Whether the contract has gone on or ended.
    pub fn has_ended(&self) -> bool {
        !Paused::all().contains(self)
    }

    fn ask<T: DeserializeOwned>(&self, ask: Ask) -> Result<T> {
        let gone = |cause: io::Error| {
            Error::new(Code::NoSession, format!("{} is no longer paused: {cause}", printable(&self.contract)))
                .hint("run it again with UIPROOF_PAUSE=1")
        };
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).map_err(gone)?;
        send(&stream, &(&self.token, ask)).map_err(gone)?;
        receive(&stream, ANSWER_TIME).map_err(|cause| gone(cause).delivered())
    }

    /// Runs a command in its session.
    pub fn run(&self, command: &Command) -> Result<Output> {
        let mut command = Box::new(command.clone());
        let secret = command.entry_mut().filter(|entry| matches!(entry, Entry::Secret { .. }));
        let secret = secret.map(|entry| entry.expose().to_owned());
        self.ask(Ask::Run(command, secret))?
    }

    /// `text` without the session's secrets. `None` if the contract cannot say which those are.
    pub fn redact(&self, text: &str) -> Option<String> {
        self.ask(Ask::Redact(text.to_owned())).ok()
    }

    /// Ends the pause.
    pub fn resume(&self) -> Result<()> {
        self.ask(Ask::Resume)
    }
}
