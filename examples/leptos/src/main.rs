//! Serves the guest book at `LEPTOS_SITE_ADDR`, from the SQLite database at `DATABASE_URL`.

use guestbook::App;
use leptos::prelude::*;
use leptos_axum::{file_and_error_handler, handle_server_fns_with_context, render_app_async_with_context};

fn shell(options: LeptosOptions) -> impl IntoView {
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <title>"Guest book"</title>
                <link rel="icon" href="data:," />
                <HydrationScripts options />
            </head>
            <body><App /></body>
        </html>
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = sqlx::SqlitePool::connect(&std::env::var("DATABASE_URL")?).await?;
    sqlx::query("create table guests (name text not null)").execute(&pool).await?;
    let options = get_configuration(None)?.leptos_options;
    // It also starts the executor that Leptos runs its tasks on.
    leptos_axum::generate_route_list(App);

    let with_pool = move || provide_context(pool.clone());
    let page_options = options.clone();
    let page = render_app_async_with_context(with_pool.clone(), move || shell(page_options.clone()));
    let functions = move |request| handle_server_fns_with_context(with_pool.clone(), request);
    let router = axum::Router::new()
        .route("/", axum::routing::get(page))
        .route("/api/{name}", axum::routing::post(functions))
        .fallback(file_and_error_handler(shell))
        .with_state(options.clone());
    Ok(axum::serve(tokio::net::TcpListener::bind(options.site_addr).await?, router).await?)
}
