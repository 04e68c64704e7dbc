//! Contracts for the guest book: `cargo test` builds the app, starts it and runs them.

use sqlx::SqlitePool;
use uiproof::prelude::*;

async fn database() -> sqlx::Result<SqlitePool> {
    SqlitePool::connect("sqlite://target/guestbook.db").await
}

async fn times_stored(pool: &SqlitePool, name: &str) -> sqlx::Result<i64> {
    sqlx::query_scalar("select count(*) from guests where name = ?").bind(name).fetch_one(pool).await
}

fn sign_as(app: &mut Session<Web>, name: &str) {
    app.fill(textbox("Name"), name);
    app.click(button("Sign"));
}

/// A name goes to the server function, into the database, and into the list.
#[contract(start = "/", setup(database))]
#[never(page_error())]
#[ensures(request("/api/sign").method("POST").field("name", "Ada"))]
#[ensures(holds_async("it is stored once", || async { times_stored(pool, "Ada").await.map(|times| times == 1) }))]
#[ensures(list_item("Ada").visible())]
#[ensures(accessible())]
fn signs(app: &mut Session<Web>, pool: &SqlitePool) {
    sign_as(app, "Ada");
}

/// Makes the WebAssembly take four seconds, as a large debug build does on a busy machine.
fn slow_hydration(app: &mut Session<Web>) {
    app.add_init_script(include_str!("slow_hydration.js"));
}

/// The page is on screen long before it works, and the input that is meant for it is not lost.
#[contract(start = "/", setup(slow_hydration))]
#[ensures(list_item("Grace").visible())]
fn signs_before_hydration(app: &mut Session<Web>) {
    sign_as(app, "Grace");
}

/// When the server function fails, the page says so, and nothing is stored.
#[contract(start = "/", setup(database))]
#[ensures(role(Role::Alert).text("Your name was not saved."))]
#[ensures(holds_async("it is stored", || async { times_stored(pool, "Joan").await.map(|times| times > 0) }).not())]
fn reports_a_failure(app: &mut Session<Web>, pool: &SqlitePool) {
    app.stub("/api/sign", Stub::fail().method("POST"));
    sign_as(app, "Joan");
}

async fn signed_by_api(app: &mut Session<Web>, client: &reqwest::Client) -> reqwest::Result<()> {
    let sent = client.post(format!("{}/api/sign", app.base_url())).form(&[("name", "Edsger")]).send().await?;
    sent.error_for_status().map(drop)
}

fn client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().no_proxy().build()
}

/// The server renders the names itself. One client, with its open connection, serves `setup` and the body.
#[contract(start = "/", setup(client, signed_by_api))]
#[ensures(list_item("Edsger").visible())]
fn renders_on_the_server(app: &mut Session<Web>, client: &reqwest::Client) {
    let address = app.base_url();
    let page = || async { client.get(&address).send().await?.text().await.map(|page| page.contains("<li>Edsger")) };
    app.ensure(holds_async("the HTML has the name", page));
}
