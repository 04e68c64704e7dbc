//! The routes of the test server that keep a connection open: sockets, streams and long polls.

use std::collections::BTreeSet;
use std::io::{Result, Write};
use std::net::TcpStream;
use std::sync::{Condvar, Mutex};
use std::thread::sleep;
use std::time::Duration;

use tungstenite::Message;
use tungstenite::protocol::Role;

/// The keys of the long polls that may be answered.
static RELEASED: (Mutex<BTreeSet<String>>, Condvar) = (Mutex::new(BTreeSet::new()), Condvar::new());

/// Waits until `key` has been released, or for a minute.
pub(crate) fn hold(key: &str) {
    let (keys, changed) = &RELEASED;
    let is_held = |keys: &mut BTreeSet<String>| !keys.remove(key);
    drop(changed.wait_timeout_while(keys.lock().unwrap(), Duration::from_secs(60), is_held));
}

/// Releases the long poll with this key after `delay`.
pub(crate) fn release(key: String, delay: Duration) {
    std::thread::spawn(move || {
        sleep(delay);
        RELEASED.0.lock().unwrap().insert(key);
        RELEASED.1.notify_all();
    });
}

/// Sends each of the parts as an event, with a pause after it, and ends.
pub(crate) fn stream(mut client: TcpStream, parts: &str, pause: Duration, content_type: &str) -> Result<()> {
    let head = format!(
        "HTTP/1.1 200 -\r\nContent-Type: {content_type}\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n"
    );
    client.write_all(head.as_bytes())?;
    for part in parts.split('|') {
        client.write_all(format!("data: {part}\n\n").as_bytes())?;
        sleep(pause);
    }
    Ok(())
}

/// Speaks WebSocket. The message `MS A|B` is answered with `A` and `B`, each after `MS` ms.
pub(crate) fn socket(mut client: TcpStream, key: &str) -> Result<()> {
    let accept = tungstenite::handshake::derive_accept_key(key.as_bytes());
    let upgrade = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade";
    client.write_all(format!("{upgrade}\r\nSec-WebSocket-Accept: {accept}\r\n\r\n").as_bytes())?;
    let mut socket = tungstenite::WebSocket::from_raw_socket(client.try_clone()?, Role::Server, None);
    while let Ok(Message::Text(message)) = socket.read() {
        let mut writer = tungstenite::WebSocket::from_raw_socket(client.try_clone()?, Role::Server, None);
        std::thread::spawn(move || {
            let (delay, answers) = message.split_once(' ').unwrap_or_default();
            for answer in answers.split('|') {
                sleep(Duration::from_millis(delay.parse().unwrap_or_default()));
                writer.send(Message::text(answer)).ok()?;
            }
            Some(())
        });
    }
    Ok(())
}
