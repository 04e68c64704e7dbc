//! Results of `setup` by type, and signing in once.

use std::io::{self, Write};
use std::sync::Arc;

use uiproof::prelude::*;

/// Like a pool of connections, it needs the runtime when it is made and dropped.
struct Pool(u8);

impl Drop for Pool {
    fn drop(&mut self) {
        tokio::spawn(async {});
    }
}

impl Pool {
    async fn count(&self) -> io::Result<u8> {
        tokio::task::yield_now().await;
        Ok(self.0)
    }
}

fn pool() -> Arc<Pool> {
    tokio::spawn(async {});
    Arc::new(Pool(7))
}

fn name() -> String {
    "Ada".into()
}

struct Order(String);

async fn order(app: &mut Session<Web>, name: &str, pool: &Pool) -> io::Result<Order> {
    app.goto("/");
    Ok(Order(format!("{name} {}", pool.count().await?)))
}

#[contract(setup(pool, name, order))]
fn passes_with_the_results_that_it_needs(app: &mut Session<Web>, order: Order, pool: &Pool) {
    let count = app.block_on(pool.count()).unwrap();
    app.ensure(holds("the values arrived", || order.0 == "Ada 7" && count == 7));
}

/// Each call adds a line to the file that `SIGN_INS` names.
fn note_sign_in() {
    let file = std::fs::File::options().create(true).append(true).open(std::env::var("SIGN_INS").unwrap());
    writeln!(file.unwrap(), "signed in").unwrap();
}

fn member(app: &mut Session<Web>) {
    note_sign_in();
    app.goto("/");
    app.eval("localStorage.access_token = 'e7c1a9f04b6d42e8'");
    app.ensure(heading("Controls").visible());
}

#[contract(signed_in = member)]
#[case(1)]
#[case(2)]
#[case(3)]
fn signed_in(app: &mut Session<Web>, _case: u8) {
    let token = app.eval("localStorage.access_token");
    app.ensure(holds("the state arrived", || token.as_str().is_some_and(|token| token.starts_with("e7c1"))));
}

fn stranger(app: &mut Session<Web>) {
    note_sign_in();
    app.goto("/");
    app.ensure(heading("Home").visible().within(millis(10)));
}

#[contract(signed_in = stranger)]
#[case(1)]
#[case(2)]
#[ensures(heading("Private").absent())]
fn refused(app: &mut Session<Web>, _case: u8) {}
