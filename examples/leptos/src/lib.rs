//! A guest book. The server renders the page, and the button works only once the WebAssembly has hydrated it.

use leptos::prelude::*;

/// Everybody who has signed, in order.
#[server(endpoint = "guests")]
async fn guests() -> Result<Vec<String>, ServerFnError> {
    let pool = expect_context::<sqlx::SqlitePool>();
    Ok(sqlx::query_scalar("select name from guests").fetch_all(&pool).await?)
}

/// Adds a name to the book.
#[server(endpoint = "sign")]
async fn sign(name: String) -> Result<(), ServerFnError> {
    let pool = expect_context::<sqlx::SqlitePool>();
    sqlx::query("insert into guests values (?)").bind(name).execute(&pool).await?;
    Ok(())
}

/// The page's content.
#[component]
pub fn App() -> impl IntoView {
    let name = RwSignal::new(String::new());
    let signing = ServerAction::<Sign>::new();
    let names = Resource::new(move || signing.version().get(), |_| guests());
    let list = move || {
        let names = names.get().and_then(Result::ok).unwrap_or_default();
        names.into_iter().map(|name| view! { <li>{name}</li> }).collect_view()
    };
    let has_failed = move || matches!(signing.value().get(), Some(Err(_)));
    view! {
        <main>
            <h1>"Guest book"</h1>
            <label>"Name " <input bind:value=name /></label>
            <button on:click=move |_| _ = signing.dispatch(Sign { name: name.get() })>"Sign"</button>
            <Show when=has_failed><p role="alert">"Your name was not saved."</p></Show>
            <Transition><ul>{list}</ul></Transition>
        </main>
    }
}

/// Called by the page once the WebAssembly has loaded.
#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_body(App);
}
