//! Results of `setup` by type, closures that give a reason, computed stubs, and signing in once.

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
    app.ensure(holds_async("it works inside async code", || async { pool.count().await.map(|count| count == 7) }));
    Ok(Order(format!("{name} {}", pool.count().await?)))
}

#[contract(setup(pool, name, order))]
#[ensures(holds_async("it is stored", || async { pool.count().await.map(|count| count == 7) }))]
fn passes_with_the_results_that_it_needs(app: &mut Session<Web>, order: Order, pool: &Pool) {
    let size: (u32, String) = app.eval("[innerWidth, document.title]").deserialize().unwrap();
    assert!(app.eval("'wide'").deserialize::<u32>().unwrap_err().to_string().contains("is not a `u32`"));
    app.ensure(holds("the values arrived", || order.0 == "Ada 7" && size == (1280, "Controls".into())));
}

#[contract]
#[ensures(role(Role::Status).text("GET 1"))]
fn passes_with_a_computed_answer(app: &mut Session<Web>) {
    let mut calls = 0;
    let count = move |request: &uiproof::Request| {
        calls += 1;
        Stub::status(200).body(format!("{} {calls}", request.method()))
    };
    app.stub("/docs/data.json", Stub::computed(count));
    app.click(button("Fetch"));
}

#[contract]
#[ensures(role(Role::Status).text("offline"))]
fn stub_panics(app: &mut Session<Web>) {
    app.stub("/docs/data.json", Stub::computed(|request| Stub::status(200).body(request.header("X-None").unwrap())));
    app.click(button("Fetch"));
}

#[contract]
#[ensures(holds("it is stored once", || Err::<(), _>("2 orders")).within(millis(10)))]
fn gives_a_reason(app: &mut Session<Web>) {}

#[contract]
#[ensures(holds_async("it is stored", || async { Err::<bool, _>("the database is down") }).within(millis(10)))]
fn cannot_find_out(app: &mut Session<Web>) {}

#[contract]
#[ensures(role(Role::Heading).text("Settings").within(millis(10)))]
#[ensures(title("Controls"))]
#[ensures(holds("it is stored", || Err::<bool, _>("the database is down")).within(millis(10)))]
#[ensures(url("/settings").within(millis(10)))]
fn breaks_three_promises(app: &mut Session<Web>) {}

fn throwing(app: &mut Session<Web>) {
    app.add_init_script("null.early");
}

/// `setup` has only prepared the page, so `never` sees it load.
#[contract(setup(throwing))]
#[never(page_error())]
fn throws_while_loading(app: &mut Session<Web>) {}

/// Each call adds a line to the file that `SIGN_INS` names.
fn note_sign_in() {
    let file = std::fs::File::options().create(true).append(true).open(std::env::var("SIGN_INS").unwrap());
    writeln!(file.unwrap(), "signed in").unwrap();
}

fn member(app: &mut Session<Web>) {
    note_sign_in();
    app.goto("/");
    app.eval("sessionStorage.access_token = 'e7c1a9f04b6d42e8'");
    app.ensure(heading("Controls").visible());
}

#[contract(signed_in = member)]
#[case(1)]
#[case(2)]
#[case(3)]
fn signed_in(app: &mut Session<Web>, _case: u8) {
    let token = app.eval("sessionStorage.access_token");
    println!("the token is {token}");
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
