//! Each kind of value that a `setup` function can return.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use uiproof::prelude::*;

static SEEDED: AtomicBool = AtomicBool::new(false);

async fn seed() {
    tokio::task::yield_now().await;
    SEEDED.store(true, Ordering::SeqCst);
}

#[contract(setup(seed))]
#[ensures(holds("it is seeded", || SEEDED.load(Ordering::SeqCst)).within(millis(10)))]
fn passes_once_awaited(app: &mut Session<Web>) {}

/// Like a pool of connections, it needs the runtime when it is dropped.
struct Pool(u8);

impl Drop for Pool {
    fn drop(&mut self) {
        tokio::spawn(async {});
    }
}

async fn pool() -> io::Result<Pool> {
    Ok(Pool(7))
}

async fn heading_of_docs(app: &mut Session<Web>) -> String {
    app.goto("/docs/");
    app.text(role(Role::Heading))
}

fn number() -> io::Result<u8> {
    Ok(8)
}

async fn later() -> u8 {
    9
}

fn endless_server() -> tokio::task::JoinHandle<()> {
    tokio::spawn(std::future::pending())
}

#[contract(setup(pool, heading_of_docs, number, later, endless_server))]
fn passes_with_each_value(
    app: &mut Session<Web>,
    pool: &Pool,
    heading: &str,
    number: io::Result<u8>,
    later: impl Future<Output = u8>,
) {
    let values = (pool.0, heading, number.unwrap(), app.block_on(later));
    app.ensure(holds("the values arrived", || values == (7, "Docs", 8, 9)));
}

fn refused() -> io::Result<()> {
    Err(io::Error::other("the database is down"))
}

#[derive(Debug)]
struct NoMessage;

async fn refused_later() -> Result<u8, NoMessage> {
    Err(NoMessage)
}

async fn refused_in_time() -> Result<io::Result<()>, NoMessage> {
    Ok(refused())
}

#[contract(setup(refused))]
#[ensures(text("Private").absent())]
fn error_not_taken(app: &mut Session<Web>) {}

#[contract(setup(refused))]
#[ensures(text("Private").absent())]
fn error_taken_unread(app: &mut Session<Web>, _seeded: &io::Result<()>) {}

#[contract(setup(refused_later))]
#[ensures(text("Private").absent())]
fn error_of_a_future(app: &mut Session<Web>, _rows: u8) {}

#[contract(setup(refused_in_time))]
#[ensures(text("Private").absent())]
fn error_inside_ok(app: &mut Session<Web>) {}
