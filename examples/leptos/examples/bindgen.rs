//! Writes the JavaScript that loads the app's WebAssembly, as the `wasm-bindgen` command does.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path("target/wasm32-unknown-unknown/debug/guestbook.wasm").web(true)?;
    Ok(bindgen.generate("target/site/pkg")?)
}
