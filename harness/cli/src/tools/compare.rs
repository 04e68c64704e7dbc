//! `uiproof compare`: whether two picture files look the same.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::{Code, Error, Rect, Result};
use uiproof_visual::{Options, compare_files, summary};

use crate::agent::Envelope;
use crate::terminal::print_reply;

/// Compare two pictures; exit with 0 if they look the same, 3 if not, 2 if a file cannot be used
#[derive(clap::Args)]
pub struct Args {
    /// The PNG or JPEG file that shows how it should look
    expected: PathBuf,
    /// The PNG or JPEG file to judge
    actual: PathBuf,
    /// EXPECTED comes from a design tool: find its scale and its frame, and forgive the drawing of text
    #[arg(long)]
    design: bool,
    /// The pixels of ACTUAL to a unit of the design, such as 3 for a phone's screenshot
    #[arg(long, requires = "design")]
    density: Option<f64>,
    /// The CIELAB colour distance that is forgiven; 0 is exact [default: 1.5, and 2 for a design]
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Leave out a rectangle, in pixels of ACTUAL; may be repeated
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = rectangle)]
    mask: Vec<Rect>,
    /// Write a PNG of the differences, if there are any
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Print the envelope
    #[arg(long)]
    json: bool,
}

fn rectangle(text: &str) -> Result<Rect, &'static str> {
    match text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[x, y, width, height]) => Ok(Rect::new(x, y, width, height)),
        _ => Err("write four numbers, such as 0,0,320,24"),
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Args { expected, actual, design, density, tolerance, mask, diff, json } = args;
    let options = Options { design, density, tolerance, masks: mask, diff };
    let mut reply = Envelope::new("compare");
    let differences = match compare_files(&expected, &actual, &options) {
        Ok(differences) => differences,
        Err(error) => {
            // 3 must mean nothing but "different".
            print_reply(&reply.failed(&error), json);
            return Ok(ExitCode::from(2));
        }
    };
    reply.put("differences", &differences);
    if differences.is_empty() {
        reply.say("the same");
        return Ok(print_reply(&reply, json));
    }
    reply.say(summary(&differences));
    let hint = match &options.diff {
        Some(diff) => format!("see {}", diff.display()),
        None => "`--diff FILE` draws where".to_owned(),
    };
    Ok(print_reply(&reply.failed(&Error::new(Code::PictureDiffers, "the pictures differ").hint(hint)), json))
}
