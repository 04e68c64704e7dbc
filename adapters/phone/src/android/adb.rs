//! The adb server's socket protocol: listing devices, running commands, pushing files, forwarding ports.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use uiproof_core::text::{printable, shorten, tidy};
use uiproof_core::{Code, Deadline, Error, Result};

/// The most that one command may print. A screen recording is the largest thing that is read.
const MAX_OUTPUT: usize = 512 << 20;

/// How long an unresponsive device has to answer a probe before clean-up is skipped.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// A connection whose every read and write ends by a deadline.
struct Connection {
    stream: TcpStream,
    deadline: Deadline,
}

impl Connection {
    fn left(&self) -> io::Result<Option<Duration>> {
        let left = self.deadline.left();
        if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(Some(left)) }
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.set_write_timeout(self.left()?)?;
        self.stream.write_all(bytes)
    }

    fn exactly(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(count as u64).read_to_end(&mut bytes)?;
        if bytes.len() == count { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    /// A little-endian length, as the shell and sync services write it.
    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.read_exact(&mut bytes)?;
        Ok(u32::from_le_bytes(bytes) as usize)
    }

    /// Text after four hex digits of length.
    fn text(&mut self) -> io::Result<String> {
        let length =
            usize::from_str_radix(&String::from_utf8_lossy(&self.exactly(4)?), 16).map_err(io::Error::other)?;
        Ok(String::from_utf8_lossy(&self.exactly(length)?).into_owned())
    }

    /// `OKAY`, or the message of `FAIL`.
    fn status(&mut self) -> io::Result<Result<(), String>> {
        match &self.exactly(4)?[..] {
            b"OKAY" => Ok(Ok(())),
            b"FAIL" => Ok(Err(self.text()?)),
            _ => Err(io::Error::other("the answer is not adb's")),
        }
    }

    fn request(&mut self, service: &str) -> Result<()> {
        self.send(format!("{:04x}{service}", service.len()).as_bytes()).map_err(lost)?;
        self.status().map_err(lost)?.map_err(refused)
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(self.left()?)?;
        self.stream.read(buffer)
    }
}

fn lost(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => {
            Error::new(Code::DeadlineExceeded, "the device gave no answer in time").hint("allow more time")
        }
        _ => refused(cause.to_string()),
    }
}

fn refused(cause: String) -> Error {
    Error::new(Code::ConnectionLost, format!("the connection to the device broke: {}", printable(&cause)))
        .hint("check that `adb devices` lists it as `device`")
}

/// An adb server.
#[derive(Clone, Copy)]
pub struct Adb(pub SocketAddr);

impl Adb {
    fn connect(self, deadline: Deadline) -> Result<Connection> {
        if deadline.passed() {
            return Err(lost(io::ErrorKind::TimedOut.into()));
        }
        let time = deadline.left().max(Duration::from_millis(1));
        let stream = TcpStream::connect_timeout(&self.0, time).map_err(|cause| match cause.kind() {
            io::ErrorKind::TimedOut => lost(cause),
            _ => Error::new(Code::DeviceUnavailable, format!("no adb server answers at {}: {cause}", self.0))
                .hint("install Android's platform tools, and run `adb start-server`"),
        })?;
        stream.set_nodelay(true).map_err(lost)?;
        Ok(Connection { stream, deadline })
    }

    /// The serial and the state of every device.
    pub(crate) fn list(self, deadline: Deadline) -> Result<Vec<(String, String)>> {
        let mut connection = self.connect(deadline)?;
        connection.request("host:devices")?;
        // Unlike the long form, this one has a tab after the serial, which may itself hold spaces.
        let list = connection.text().map_err(lost)?;
        Ok(list
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(serial, state)| (serial.into(), state.into()))
            .collect())
    }
}

/// A command's output and exit status.
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub status: u8,
}

impl Output {
    /// All that it printed. Android's tools put errors on either stream.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&[&self.stdout[..], &self.stderr[..]].concat()).into_owned()
    }

    /// What it printed, fit for a message.
    pub fn summary(&self) -> String {
        match tidy(&self.text()) {
            text if text.is_empty() => format!("exit status {}", self.status),
            text => printable(&shorten(&text, 300)),
        }
    }
}

/// A command that is running. Dropping it closes the connection, which ends the command.
pub(crate) struct Running(Connection);

impl Running {
    /// Reads until the command's exit status.
    pub fn finish(mut self, deadline: Deadline) -> Result<Output> {
        self.0.deadline = deadline;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        loop {
            let kind = self.0.exactly(1).map_err(lost)?[0];
            let length = self.0.length().map_err(lost)?;
            if length > MAX_OUTPUT - stdout.len() - stderr.len() {
                let message = format!("a command on the device printed more than {} MiB", MAX_OUTPUT >> 20);
                return Err(Error::new(Code::LimitExceeded, message).hint("record a shorter run"));
            }
            let payload = self.0.exactly(length).map_err(lost)?;
            match (kind, payload.first()) {
                (1, _) => stdout.extend(payload),
                (2, _) => stderr.extend(payload),
                (3, Some(&status)) => return Ok(Output { stdout, stderr, status }),
                _ => {}
            }
        }
    }

    /// Whether it has printed something or ended, without waiting.
    pub fn is_readable(&self) -> bool {
        let stream = &self.0.stream;
        let waiting = stream.set_nonblocking(true).and_then(|()| stream.peek(&mut [0]));
        stream.set_nonblocking(false).is_err() || !waiting.is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock)
    }
}

/// Runs commands on one device.
#[derive(Clone)]
pub(crate) struct Shell {
    pub adb: Adb,
    pub serial: String,
    /// Whether the last command went unanswered.
    silent: Arc<AtomicBool>,
}

impl Shell {
    pub fn new(adb: Adb, serial: String) -> Shell {
        Shell { adb, serial, silent: Arc::default() }
    }

    /// The deadline for cleaning up: `usual`, or none at all if the device has stopped answering.
    pub fn cleanup_deadline(&self, usual: Duration) -> Deadline {
        let gone = self.silent.load(Relaxed) && self.query(&["true"], Deadline::after(PROBE_TIMEOUT)).is_err();
        Deadline::after(if gone { Duration::ZERO } else { usual })
    }

    fn track_silence(&self, output: Result<Output>) -> Result<Output> {
        self.silent.store(output.is_err(), Relaxed);
        output
    }

    fn transport(&self, deadline: Deadline) -> Result<Connection> {
        let mut connection = self.adb.connect(deadline)?;
        connection.request(&format!("host:transport:{}", self.serial))?;
        Ok(connection)
    }

    /// Starts a command. Each of `words` reaches it as one argument.
    pub fn start(&self, words: &[&str], deadline: Deadline) -> Result<Running> {
        let service = shell_service(words)?;
        let mut connection = self.transport(deadline)?;
        connection.request(&service)?;
        Ok(Running(connection))
    }

    /// Runs a command that changes nothing.
    pub fn query(&self, words: &[&str], deadline: Deadline) -> Result<Output> {
        self.track_silence(self.start(words, deadline).and_then(|running| running.finish(deadline)))
    }

    /// Runs a command that changes something. Any error after it has been sent is `DELIVERY_UNKNOWN`.
    pub fn execute(&self, words: &[&str], deadline: Deadline) -> Result<Output> {
        let service = shell_service(words)?;
        let mut connection = self.transport(deadline).inspect_err(|_| self.silent.store(true, Relaxed))?;
        self.track_silence(connection.request(&service).and_then(|()| Running(connection).finish(deadline))).map_err(
            |cause| {
                Error::new(Code::DeliveryUnknown, format!("`{}` may or may not have run: {cause}", words[0]))
                    .hint("look at the screen before sending it again")
            },
        )
    }

    /// Copies a file to the device.
    pub fn push(&self, mut file: impl Read, to: &str, deadline: Deadline) -> Result<()> {
        let mut connection = self.transport(deadline)?;
        connection.request("sync:")?;
        let packet = |id: &[u8], body: &[u8]| [id, &(body.len() as u32).to_le_bytes(), body].concat();
        let mut copy = || {
            connection.send(&packet(b"SEND", format!("{to},{}", 0o100644).as_bytes()))?;
            let mut chunk = vec![0; 64 << 10];
            while let count @ 1.. = file.read(&mut chunk)? {
                connection.send(&packet(b"DATA", &chunk[..count]))?;
            }
            // The number after `DONE` is the file's time, which nothing here reads.
            connection.send(&packet(b"DONE", b""))?;
            let (id, length) = (connection.exactly(4)?, connection.length()?);
            if id == b"OKAY" {
                Ok(())
            } else {
                Err(io::Error::other(String::from_utf8_lossy(&connection.exactly(length.min(1024))?)))
            }
        };
        copy().map_err(lost)
    }

    /// Has the adb server listen on a free port, and pass what arrives to `port` on the device.
    pub fn forward(&self, port: u16, deadline: Deadline) -> Result<SocketAddr> {
        let mut connection = self.adb.connect(deadline)?;
        connection.request(&format!("host-serial:{}:forward:tcp:0;tcp:{port}", self.serial))?;
        connection.status().map_err(lost)?.map_err(refused)?;
        let local =
            connection.text().map_err(lost)?.trim().parse().map_err(|_| refused("no port was forwarded".into()))?;
        Ok(SocketAddr::new(self.adb.0.ip(), local))
    }

    /// Ends a forwarding.
    pub fn unforward(&self, local: SocketAddr, deadline: Deadline) -> Result<()> {
        self.adb.connect(deadline)?.request(&format!("host-serial:{}:killforward:tcp:{}", self.serial, local.port()))
    }
}

/// The request that runs `words`. The device hands it to `sh -c`, so each word is quoted.
fn shell_service(words: &[&str]) -> Result<String> {
    let quote = |word: &&str| {
        let plain =
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:,".contains(&byte));
        if plain { (*word).to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let service = format!("shell,v2,raw:{}", words.iter().map(quote).collect::<Vec<_>>().join(" "));
    // The oldest devices take 4096 bytes in a packet, and the server dies on a longer request.
    if service.len() >= 4096 || service.contains('\0') {
        return Err(Error::new(Code::LimitExceeded, format!("`{}` is over 4000 bytes long, or holds a NUL", words[0]))
            .hint("use a shorter link or name"));
    }
    Ok(service)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_real_shell_reads_each_word_back() {
        let words = ["it's", "$(echo x)", "`echo x`", "a b\n\"c\"", "", "\\'", "*", "~", "#;&|<>", "%s", "A=b"];
        let service = shell_service(&[&["printf", "[%s]"], &words[..]].concat()).unwrap();
        let command = service.split_once(':').unwrap().1;
        let output = std::process::Command::new("sh").args(["-c", command]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), words.map(|word| format!("[{word}]")).concat());
    }

    #[test]
    fn a_silent_server_is_not_waited_for_at_the_end() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let (shell, usual) = (Shell::new(Adb(server.local_addr().unwrap()), "a".into()), Duration::from_secs(600));
        assert!(!shell.cleanup_deadline(usual).passed());
        assert!(shell.query(&["getprop"], Deadline::after(Duration::from_millis(50))).is_err());
        assert!(shell.clone().cleanup_deadline(usual).passed());
    }

    #[test]
    fn an_overlong_command_is_refused() {
        assert_eq!(shell_service(&["am", &"a".repeat(5000)]).unwrap_err().code, Code::LimitExceeded);
    }
}
