//! The measurements, and their table.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::{Adapter, Deadline, Launch, Lease, Operation};
use uiproof_desktop::{App, Device, PrivateDesktop};
use uiproof_support::Process;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each app, and whether it is made with GTK.
const APPS: [(&str, bool); 5] = [
    ("gtk3-widget-factory", true),
    ("mousepad", true),
    ("gtk4-widget-factory", true),
    ("gnome-calculator", true),
    ("featherpad", false),
];

/// Counts of nodes, and times in milliseconds.
struct Row {
    nodes: usize,
    peer_nodes: usize,
    peer: f64,
    cold: f64,
    full: f64,
    repeat: f64,
}

fn deadline() -> Deadline {
    Deadline::after(Duration::from_secs(120))
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let made = work()?;
    Ok((start.elapsed().as_secs_f64() * 1000.0, made))
}

fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    (numbers[numbers.len() / 2] + numbers[(numbers.len() - 1) / 2]) / 2.0
}

fn measure(program: &str, python: &str, rounds: usize) -> Result<Row> {
    let desktop = Arc::new(PrivateDesktop::start(&Launch::default(), deadline())?);
    if program == "gnome-calculator" {
        let mut command = desktop.command("gsettings");
        command.args(["set", "org.gnome.calculator", "refresh-interval", "0"]);
        uiproof_support::run(command, deadline())?;
    }
    let app = Process::spawn_collecting(desktop.command(program))?;
    // Waiting by looking would warm the app's own cache before the cold snapshot.
    std::thread::sleep(Duration::from_secs(5));

    // Attaching connects anew, and takes one whole snapshot with nothing remembered.
    let (device, pid) = (Device::shared(desktop.clone()), app.id().to_string());
    let attach = || -> Result<Box<dyn Adapter>> {
        let mut adapter = device.open(&App::attached(&pid), &Launch::default(), deadline())?;
        adapter.operate(&Operation::Launch(None), deadline())?;
        Ok(adapter)
    };
    let (cold, _) = timed(attach)?;

    let mut command = desktop.command(python);
    command.args([concat!(env!("CARGO_MANIFEST_DIR"), "/peer.py"), &pid]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut peer = Process::spawn(command)?;
    let (mut asks, answers) = peer.child().stdin.take().zip(peer.child().stdout.take()).ok_or("no pipes")?;
    let mut answers = BufReader::new(answers).lines();

    let (mut theirs, mut full, mut repeat, mut nodes, mut peer_nodes) = (Vec::new(), Vec::new(), Vec::new(), 0, 0);
    for _ in 0..rounds {
        writeln!(asks)?;
        let answer = answers.next().ok_or("xa11y gave no answer")??;
        let (time, count) = answer.split_once(' ').ok_or("xa11y's answer has no count")?;
        theirs.push(time.parse()?);
        peer_nodes = count.parse()?;
        let (time, mut adapter) = timed(attach)?;
        full.push(time);
        let (time, snapshot) = timed(|| Ok(adapter.snapshot(deadline())?))?;
        repeat.push(time);
        nodes = snapshot.nodes().len();
        snapshot.unread().map_or(Ok(()), Err)?;
    }
    Ok(Row { nodes, peer_nodes, peer: median(theirs), cold, full: median(full), repeat: median(repeat) })
}

/// The number of nodes of an empty sheet on a whole screen, and the time of a snapshot. xa11y would ask for all its cells.
fn measure_calc(rounds: usize) -> Result<(usize, f64)> {
    let mut calc =
        Device::lease(None, deadline())?.open(&App::running("soffice --calc"), &Launch::default(), deadline())?;
    calc.operate(&Operation::Launch(None), deadline())?;
    std::thread::sleep(Duration::from_secs(5));
    let taken = (0..rounds).map(|_| timed(|| Ok(calc.snapshot(deadline())?.nodes().len())));
    let (times, nodes): (Vec<f64>, Vec<usize>) = taken.collect::<Result<_>>()?;
    Ok((nodes[rounds - 1], median(times)))
}

pub fn main() -> Result<()> {
    let [_, python, rounds] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give PYTHON ROUNDS".into());
    };
    let rounds = rounds.parse::<std::num::NonZeroUsize>()?.get();
    println!("| App | Nodes (xa11y's) | xa11y, ms | Cold, ms | Full, ms | Repeat, ms | Full | Repeat |");
    println!("|---|---|---|---|---|---|---|---|");
    let (mut cold_gains, mut full_gains, mut repeat_gains) = (Vec::new(), Vec::new(), Vec::new());
    for (program, is_gtk) in APPS {
        let Row { nodes, peer_nodes, peer, cold, full, repeat } = measure(program, python, rounds)?;
        let (full_gain, repeat_gain) = (peer / full, peer / repeat);
        println!(
            "| {program} | {nodes} ({peer_nodes}) | {peer:.0} | {cold:.0} | {full:.0} | {repeat:.0} \
             | {full_gain:.1}× | {repeat_gain:.1}× |"
        );
        cold_gains.push(peer / cold);
        full_gains.push(full_gain);
        repeat_gains.extend(is_gtk.then_some(repeat_gain));
    }
    let [cold, full, repeat] = [cold_gains, full_gains, repeat_gains].map(median);
    println!("\nmedian over apps: cold {cold:.1}×, full {full:.1}×; repeat on GTK {repeat:.1}×");
    let (nodes, time) = measure_calc(rounds)?;
    println!("LibreOffice Calc: {nodes} nodes in {time:.0} ms");
    Ok(())
}
