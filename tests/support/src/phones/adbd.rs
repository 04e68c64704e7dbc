//! The device's side of the adb transport, and its shell, sync and port services.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::model::Phone;
use super::shell::{self, Ending};
use super::webdriver;

const BANNER: &[u8] =
    b"device::ro.product.name=stand_in;ro.product.model=Stand_in;ro.product.device=stand_in;features=shell_v2,cmd";
const MAX_PAYLOAD: u32 = 256 << 10;

#[derive(Clone)]
struct Transport(Arc<Mutex<TcpStream>>);

impl Transport {
    fn send(&self, command: &[u8; 4], first: u32, second: u32, payload: &[u8]) -> io::Result<()> {
        let (command, sum) = (u32::from_le_bytes(*command), payload.iter().map(|byte| u32::from(*byte)).sum());
        let header = [command, first, second, payload.len() as u32, sum, !command].map(u32::to_le_bytes).concat();
        self.0.lock().expect("no writer panics").write_all(&[&header, payload].concat())
    }
}

/// One stream on the transport. Dropping it closes it.
struct Stream {
    transport: Transport,
    id: u32,
    data: Receiver<Vec<u8>>,
    acks: Receiver<()>,
    unread: VecDeque<u8>,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.unread = self.data.recv().unwrap_or_default().into();
        }
        self.unread.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(MAX_PAYLOAD as usize);
        self.transport.send(b"WRTE", self.id, self.id, &bytes[..count])?;
        self.acks.recv().map(|()| count).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.transport.send(b"CLSE", self.id, self.id, b"");
    }
}

fn number(from: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    from.read_exact(&mut bytes).map(|()| u32::from_le_bytes(bytes))
}

fn exactly(from: &mut impl Read, count: u32) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count as usize];
    from.read_exact(&mut bytes).map(|()| bytes)
}

/// Talks to one adb server. Each stream takes the number that the server gave it.
pub(crate) fn serve(phone: &Phone, mut socket: TcpStream) -> io::Result<()> {
    let transport = Transport(Arc::new(Mutex::new(socket.try_clone()?)));
    let mut streams: HashMap<u32, (Sender<Vec<u8>>, Sender<()>)> = HashMap::new();
    loop {
        let header = (0..6).map(|_| number(&mut socket)).collect::<io::Result<Vec<u32>>>()?;
        let (id, payload) = (header[1], exactly(&mut socket, header[3])?);
        match (&header[0].to_le_bytes(), streams.get(&id)) {
            (b"CNXN", _) => transport.send(b"CNXN", 0x0100_0001, MAX_PAYLOAD, BANNER)?,
            (b"OPEN", _) => {
                let service = String::from_utf8_lossy(&payload).trim_end_matches('\0').to_owned();
                let listening = service == "tcp:6790" && phone.state().programs.contains("instrumentation");
                if !(listening || service == "sync:" || service.starts_with("shell,v2,raw:")) {
                    transport.send(b"CLSE", 0, id, b"")?;
                    continue;
                }
                let ((to_data, data), (to_acks, acks)) = (channel(), channel());
                streams.insert(id, (to_data, to_acks));
                transport.send(b"OKAY", id, id, b"")?;
                let (phone, stream) =
                    (phone.clone(), Stream { transport: transport.clone(), id, data, acks, unread: VecDeque::new() });
                std::thread::spawn(move || match service.strip_prefix("shell,v2,raw:") {
                    Some(command) => run(&phone, command, stream),
                    None if listening => webdriver::serve(&phone, false, stream),
                    None => receive_file(&phone, stream),
                });
            }
            (b"WRTE", Some((data, _))) => {
                transport.send(b"OKAY", id, id, b"")?;
                let _ = data.send(payload);
            }
            (b"OKAY", Some((_, acks))) => _ = acks.send(()),
            (b"CLSE", _) => _ = streams.remove(&id),
            _ => {}
        }
    }
}

fn run(phone: &Phone, command: &str, mut stream: Stream) -> io::Result<()> {
    let (stdout, stderr, status) = match shell::run(phone, command) {
        Ending::Exit { stdout, stderr, status } => (stdout, stderr, status),
        Ending::Lost => return Ok(()),
        Ending::Runs(program) => {
            // It runs until it is stopped, or hung up on.
            while phone.state().programs.contains(program) {
                if stream.data.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Disconnected) {
                    phone.state().programs.remove(program);
                }
            }
            (Vec::new(), String::new(), 0)
        }
    };
    let frame = |id: u8, payload: &[u8]| [&[id][..], &(payload.len() as u32).to_le_bytes(), payload].concat();
    let frames =
        stdout.chunks(4096).map(|chunk| frame(1, chunk)).chain([frame(2, stderr.as_bytes()), frame(3, &[status])]);
    stream.write_all(&frames.collect::<Vec<_>>().concat())
}

fn receive_file(phone: &Phone, mut stream: Stream) -> io::Result<()> {
    let (mut path, mut content) = (String::new(), Vec::new());
    loop {
        match (&number(&mut stream)?.to_le_bytes(), number(&mut stream)?) {
            (b"SEND", length) => path = String::from_utf8_lossy(&exactly(&mut stream, length)?).into(),
            (b"DATA", length @ ..=0x10000) => content.extend(exactly(&mut stream, length)?),
            (b"DONE", _) => break,
            _ => return Ok(()),
        }
    }
    phone.state().files.insert(path.rsplit_once(',').unwrap_or_default().0.into(), content);
    stream.write_all(b"OKAY\0\0\0\0")
}
