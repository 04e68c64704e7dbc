//! What the CLI, MCP, HTTP and the C library share: named sessions, refs, compact views and the reply envelope.

mod access;
mod backend;
mod envelope;
mod files;
mod frames;
mod reads;
mod session;
mod sessions;

pub use access::Access;
pub(crate) use backend::paused_named;
pub use envelope::{Artifact, Envelope, Failure, MAX_BYTES_IN_A_REQUEST, Request, State};
pub use files::{save, save_new};
pub use sessions::Sessions;
