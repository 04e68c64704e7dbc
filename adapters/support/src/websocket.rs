//! A WebSocket client that one thread reads while another writes.
//!
//! tungstenite's socket cannot be split, so both halves share it behind a lock. The reader waits for bytes outside
//! that lock, and inside it reads only what has already arrived.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tungstenite::protocol::WebSocketConfig;
use tungstenite::stream::MaybeTlsStream;
use tungstenite::{HandshakeError, Message, WebSocket};
use uiproof_core::address::Url;
use uiproof_core::{Deadline, locked};

const MAX_MESSAGE_BYTES: usize = 512 << 20;

/// The writing half. Dropping it closes the connection, which also ends a [`Receiver::receive`].
pub struct Sender(Arc<Shared>);

/// The reading half.
pub struct Receiver(Arc<Shared>);

struct Shared {
    socket: Mutex<WebSocket<MaybeTlsStream<Rationed>>>,
    tcp: TcpStream,
    reads_left: Arc<AtomicUsize>,
}

/// A TCP stream that allows a set number of reads, and then reports `WouldBlock` where it would wait.
struct Rationed {
    tcp: TcpStream,
    reads_left: Arc<AtomicUsize>,
}

impl Read for Rationed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let taken = self.reads_left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1));
        taken.map_or(Err(io::ErrorKind::WouldBlock.into()), |_| self.tcp.read(buffer))
    }
}

impl Write for Rationed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tcp.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tcp.flush()
    }
}

/// Connects to a `ws://` URL, or with the `tls` feature to a `wss://` one.
pub fn connect(url: &str, deadline: Deadline) -> io::Result<(Sender, Receiver)> {
    let url = Url::parse(url).map_err(io::Error::other)?;
    if url.scheme() != "ws" && (url.scheme() != "wss" || !cfg!(feature = "tls")) {
        return Err(io::Error::other("the address must start with ws://, or with the `tls` feature wss://"));
    }
    let timeout = || deadline.left().max(Duration::from_millis(1));
    let mut dialled = Err(io::Error::other("the host has no address"));
    for address in url.socket_addrs(|| None)? {
        dialled = dialled.or_else(|_| TcpStream::connect_timeout(&address, timeout()));
    }
    let tcp = dialled?;
    tcp.set_nodelay(true)?;
    tcp.set_read_timeout(Some(timeout()))?;
    let reads_left = Arc::new(AtomicUsize::new(usize::MAX));
    let stream = Rationed { tcp: tcp.try_clone()?, reads_left: reads_left.clone() };
    let limit = Some(MAX_MESSAGE_BYTES);
    let config = Some(WebSocketConfig::default().max_message_size(limit).max_frame_size(limit));
    #[cfg(feature = "tls")]
    let connected = {
        let connector = (url.scheme() == "wss").then(crate::tls::for_wss).transpose()?;
        let connector = connector.unwrap_or(tungstenite::Connector::Plain);
        tungstenite::client_tls_with_config(url.as_str(), stream, config, Some(connector))
    };
    #[cfg(not(feature = "tls"))]
    let connected = tungstenite::client::client_with_config(url.as_str(), MaybeTlsStream::Plain(stream), config);
    let (socket, _) = connected.map_err(|error| match error {
        HandshakeError::Interrupted(_) => io::ErrorKind::TimedOut.into(),
        HandshakeError::Failure(cause) => io::Error::other(cause),
    })?;
    tcp.set_read_timeout(None)?;
    reads_left.store(0, Ordering::SeqCst);
    let shared = Arc::new(Shared { socket: Mutex::new(socket), tcp, reads_left });
    Ok((Sender(shared.clone()), Receiver(shared)))
}

impl Sender {
    /// Sends one text message.
    pub fn send(&mut self, text: &str) -> io::Result<()> {
        locked(&self.0.socket).send(Message::text(text)).map_err(io::Error::other)
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        // This fails only if the connection is closed already.
        drop(self.0.tcp.shutdown(Shutdown::Both));
        #[cfg(windows)]
        crate::system::cancel_reads(&self.0.tcp);
    }
}

impl Receiver {
    /// Waits for the next message, answering pings meanwhile. The end of the connection is an error.
    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        loop {
            let read = locked(&self.0.socket).read();
            match read {
                Ok(Message::Close(_)) => return Err(io::ErrorKind::ConnectionAborted.into()),
                Ok(Message::Ping(_) | Message::Pong(_)) => {}
                Ok(message) => return Ok(message.into_data().into()),
                Err(tungstenite::Error::Io(cause)) if cause.kind() == io::ErrorKind::WouldBlock => {
                    match self.0.tcp.peek(&mut [0]) {
                        Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                        arrived => self.0.reads_left.store(arrived.map(|_| 1)?, Ordering::SeqCst),
                    }
                }
                Err(cause) => return Err(io::Error::other(cause)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_waiting_reader_holds_up_no_writer_and_answers_pings() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        // Where this name is ::1 as well, that address refuses and the next is tried.
        let url = format!("ws://localhost:{}/session", listener.local_addr().unwrap().port());
        let server = std::thread::spawn(move || {
            let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
            socket.send(Message::Ping("alive?".into())).unwrap();
            assert_eq!(socket.read().unwrap(), Message::Pong("alive?".into()));
            socket.send(Message::text("ready")).unwrap();
            let long = socket.read().unwrap();
            socket.send(long).unwrap();
            socket
        });
        let (mut sender, mut receiver) = connect(&url, Deadline::after(Duration::from_secs(60))).unwrap();
        let (tell, received) = std::sync::mpsc::channel();
        std::thread::spawn(move || while receiver.receive().is_ok_and(|message| tell.send(message).is_ok()) {});
        assert_eq!(received.recv().unwrap(), b"ready");
        let long = "x".repeat(1 << 20);
        sender.send(&long).unwrap();
        assert!(received.recv().unwrap() == long.as_bytes());
        let _still_open = server.join().unwrap();
        drop(sender);
        assert!(received.recv().is_err());
    }

    #[test]
    fn a_silent_server_runs_into_the_deadline() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        assert!(connect(&url, Deadline::after(Duration::from_millis(50))).is_err());
    }
}
