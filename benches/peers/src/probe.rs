//! A session that `benches/peers/run` steers, through nothing but the public API.
//!
//! Each line of input is a JSON array of a verb and its arguments. Each line of output is `[milliseconds, value]`.

use std::time::{Instant, SystemTime};

use serde_json::{Value, json};
use uiproof::prelude::*;

type Failure = Box<dyn std::error::Error>;

fn carry_out(app: &mut Session<Web>, request: &Value) -> Result<Value, Failure> {
    let word = |at: usize| request[at].as_str().unwrap_or_default();
    let times = request[2].as_u64().unwrap_or_default();
    match word(0) {
        "await" => {
            let known = [Role::Button, Role::Heading, Role::Image, Role::Link, Role::Textbox];
            let kind = known.into_iter().find(|kind| kind.as_str() == word(1)).ok_or("the probe lacks this role")?;
            let drawn = role(kind).named(containing(word(2))).first();
            app.ensure(drawn.visible().within(secs(120)));
        }
        "evaluate" => return Ok(serde_json::from_str(&app.eval(word(1)).to_string())?),
        "snapshot" => return Ok(app.snapshot().view(View::All).into()),
        "skeleton" => return Ok(app.snapshot().view(View::Skeleton).into()),
        "click" => (0..times).for_each(|_| app.click(button(word(1)))),
        "fill" => (0..times).for_each(|round| app.fill(textbox(word(1)), format!("Ada Lovelace {round}"))),
        "check" => {
            app.ensure(heading(word(1)).visible());
            app.ensure(id("count").text(word(2)));
        }
        "notice" => {
            app.expect(button(word(1)).visible().within(secs(30)));
            return Ok((SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64() * 1e3).into());
        }
        verb => return Err(format!("there is no verb {verb}").into()),
    }
    Ok(Value::Null)
}

fn main() -> Result<uiproof::Outcome, Failure> {
    let url = std::env::args().nth(1).ok_or("give the address of a page")?;
    let mut app = Device::<Web>::lease()?.open(Options::new().name("probe").app(url).viewport(1280, 720))?;
    for line in std::io::stdin().lines() {
        let request = serde_json::from_str(&line?)?;
        let began = Instant::now();
        let value = carry_out(&mut app, &request)?;
        println!("{}", json!([began.elapsed().as_secs_f64() * 1e3, value]));
    }
    Ok(app.finish())
}
