//! The client side of a plain WebSocket: just enough for a browser's debugging port.
//!
//! A library for this would add more crates to every user's build than the rest of the adapter needs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use uiproof_core::Deadline;
use uiproof_core::address::split_port;

/// The largest message that is read.
const MAX_BYTES: u64 = 512 << 20;
const MAX_HEAD_BYTES: u64 = 16 << 10;
/// The key and the masks guard web pages against proxies. Neither is in play here, so they are constant.
const UPGRADE: &str = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: dWlwcm9vZi1kcml2ZXItMQ==\r\n";
/// Firefox refuses a mask of zero.
const MASK: u8 = 1;
const LAST: u8 = 0x80;
const TEXT: u8 = 1;
const CLOSE: u8 = 8;
const PING: u8 = 9;
const PONG: u8 = 10;

pub(crate) struct Sender(Arc<Mutex<TcpStream>>);

pub(crate) struct Receiver {
    reader: BufReader<TcpStream>,
    /// For pongs, without which a grid's proxy may hang up.
    writer: Arc<Mutex<TcpStream>>,
}

/// Connects to the first address of `host:port` that answers. Reading from it times out at the deadline too.
pub(crate) fn dial(authority: &str, deadline: Deadline) -> io::Result<TcpStream> {
    let patience = || deadline.left().max(Duration::from_millis(1));
    let (host, port) = split_port(authority);
    let mut failure = io::Error::other("the host has no address");
    for address in (host.trim_matches(['[', ']']), port.unwrap_or(80)).to_socket_addrs()? {
        match TcpStream::connect_timeout(&address, patience()) {
            Ok(stream) => {
                stream.set_nodelay(true)?;
                stream.set_read_timeout(Some(patience()))?;
                return Ok(stream);
            }
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}

/// Sends a GET request with more `headers`, and gives what follows the head of an answer with this `status`.
pub(crate) fn get(
    mut stream: TcpStream,
    host: &str,
    path: &str,
    headers: &str,
    status: &str,
) -> io::Result<BufReader<TcpStream>> {
    stream.write_all(format!("GET /{path} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n").as_bytes())?;
    let mut reader = BufReader::new(stream);
    let mut lines = (&mut reader).take(MAX_HEAD_BYTES).lines();
    let first = lines.next().transpose()?.unwrap_or_default();
    if first.split(' ').nth(1) != Some(status) {
        return Err(io::Error::other(format!("it answered {:?}", uiproof_core::text::shorten(&first, 80))));
    }
    while !lines.next().ok_or(io::ErrorKind::UnexpectedEof)??.is_empty() {}
    Ok(reader)
}

/// Connects to a `ws://` URL.
pub(crate) fn connect(url: &str, deadline: Deadline) -> io::Result<(Sender, Receiver)> {
    let rest = url.strip_prefix("ws://").ok_or_else(|| io::Error::other("the address does not start with ws://"))?;
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    let reader = get(dial(host, deadline)?, host, path, UPGRADE, "101")?;
    reader.get_ref().set_read_timeout(None)?;
    let writer = Arc::new(Mutex::new(reader.get_ref().try_clone()?));
    Ok((Sender(writer.clone()), Receiver { reader, writer }))
}

fn write_frame(to: &Mutex<TcpStream>, kind: u8, payload: &[u8]) -> io::Result<()> {
    let mut frame = vec![LAST | kind];
    match payload.len() {
        length @ ..126 => frame.push(0x80 | length as u8),
        length @ ..65536 => frame.extend([0x80 | 126].into_iter().chain((length as u16).to_be_bytes())),
        length => frame.extend([0x80 | 127].into_iter().chain((length as u64).to_be_bytes())),
    }
    frame.extend([MASK; 4]);
    frame.extend(payload.iter().map(|byte| byte ^ MASK));
    to.lock().unwrap_or_else(PoisonError::into_inner).write_all(&frame)
}

impl Sender {
    /// Sends one text message.
    pub fn send(&mut self, text: &str) -> io::Result<()> {
        write_frame(&self.0, TEXT, text.as_bytes())
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        // This ends the receiver's thread too. A socket that is already closed needs no more.
        drop(self.0.lock().unwrap_or_else(PoisonError::into_inner).shutdown(Shutdown::Both));
    }
}

impl Receiver {
    /// The next message. The end of the connection is an error.
    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut message = Vec::new();
        loop {
            let [flags, length] = self.bytes()?;
            let length = match length & 0x7f {
                126 => u16::from_be_bytes(self.bytes()?).into(),
                127 => u64::from_be_bytes(self.bytes()?),
                short => short.into(),
            };
            if flags & 0xf == CLOSE || length > MAX_BYTES - message.len() as u64 {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            let start = message.len();
            message.resize(start + length as usize, 0);
            self.reader.read_exact(&mut message[start..])?;
            match flags & 0xf {
                PING => write_frame(&self.writer, PONG, &message.split_off(start))?,
                PONG => message.truncate(start),
                _ if flags & LAST != 0 => return Ok(message),
                _ => {}
            }
        }
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes).map(|()| bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::thread::JoinHandle;

    use super::*;

    const ACCEPTED: &[u8] = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n";

    /// Connects to a server that sends `answer` and no more. Its thread gives what the client sent after its head.
    fn meet(answer: &[&[u8]]) -> (io::Result<(Sender, Receiver)>, JoinHandle<Vec<u8>>) {
        let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), answer.concat());
        // Where this name is ::1 as well, that address refuses and the next is tried.
        let url = format!("ws://localhost:{}/session", listener.local_addr().unwrap().port());
        let server = std::thread::spawn(move || {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<_> = (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            assert_eq!(head[0], "GET /session HTTP/1.1");
            stream.get_mut().write_all(&answer).unwrap();
            stream.get_ref().shutdown(Shutdown::Write).unwrap();
            stream.bytes().map_while(Result::ok).collect()
        });
        (connect(&url, Deadline::after(Duration::from_secs(60))), server)
    }

    #[test]
    fn a_ping_between_fragments_is_answered_and_leaves_the_message_whole() {
        let long = [b'x'; 300];
        let (connected, server) = meet(&[ACCEPTED, b"\x01\x02ab\x89\x01p\x80\x01c\x81\x7e\x01\x2c", &long, b"\x88\0"]);
        let (sender, mut receiver) = connected.unwrap();
        assert_eq!(receiver.receive().unwrap(), b"abc");
        assert_eq!(receiver.receive().unwrap(), long);
        assert_eq!(receiver.receive().unwrap_err().kind(), io::ErrorKind::ConnectionAborted);
        drop(sender);
        assert_eq!(server.join().unwrap(), b"\x8a\x81\x01\x01\x01\x01q");
    }

    #[test]
    fn each_length_has_its_shortest_form() {
        let forms: [(usize, &[u8]); 4] =
            [(125, b"\xfd"), (126, b"\xfe\0\x7e"), (65535, b"\xfe\xff\xff"), (65536, b"\xff\0\0\0\0\0\x01\0\0")];
        for (length, form) in forms {
            let (connected, server) = meet(&[ACCEPTED]);
            connected.unwrap().0.send(&"b".repeat(length)).unwrap();
            assert!(server.join().unwrap() == [b"\x81", form, &[1; 4], &vec![b'c'; length]].concat(), "{length}");
        }
    }

    #[test]
    fn half_a_message_and_an_endless_one_are_errors() {
        for frame in [b"\x81\x05ab".as_slice(), b"\x01\x01a", b"\x81\x7f\xff\xff\xff\xff\xff\xff\xff\xff"] {
            let (_sender, mut receiver) = meet(&[ACCEPTED, frame]).0.unwrap();
            assert!(receiver.receive().is_err());
        }
    }

    #[test]
    fn only_a_whole_upgrade_connects() {
        let failure = |answer: &[u8]| meet(&[answer]).0.err().unwrap();
        assert_eq!(failure(b"HTTP/1.1 404 Not Found\r\n\r\n").to_string(), r#"it answered "HTTP/1.1 404 Not Found""#);
        assert_eq!(failure(b"").to_string(), r#"it answered """#);
        assert_eq!(failure(&ACCEPTED[..40]).kind(), io::ErrorKind::UnexpectedEof);
    }

    #[test]
    fn a_silent_server_runs_into_the_deadline() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        let kind = connect(&url, Deadline::after(Duration::from_millis(50))).err().unwrap().kind();
        assert!(matches!(kind, io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut), "{kind}");
    }
}
