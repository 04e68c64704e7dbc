//! Pages composed from a seed, so that each one's right verdict is known. A click says "Saved" and sets off a chain of
//! causes. At its end the save has worked or is taken back. Around that runs what sound apps have running.
//!
//! `COMPOSED=7..8` chooses the seeds, and `UIPROOF_TEST_DEVICE` the browser.

use std::ops::Range;
use std::sync::Mutex;

use fastrand::Rng;
use uiproof_core::Verdict;

use crate::kit::Browser;

/// The longest that one page's delays add up to, in milliseconds.
const LONGEST: u32 = 20_000;
/// A page mostly waits, so several share the browser.
const AT_ONCE: usize = 9;

#[derive(Default)]
struct Page {
    /// Statements that run at the load, and those of the click's handler, which leave its result in `ok`.
    at_load: Vec<String>,
    on_click: Vec<String>,
    steps: Vec<&'static str>,
    /// The milliseconds of its delays that really pass.
    waits: u32,
    is_sound: bool,
}

struct Composer {
    random: Rng,
    page: Page,
    /// The delay that is left to give out, and the most of it that one wait on the server may really take.
    left: u32,
    longest_wait: u32,
}

impl Composer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// A delay that is to be had `times` over. Every order of magnitude up to `longest` is about as likely.
    fn delay(&mut self, longest: u32, times: u32) -> u32 {
        let longest = f64::from(longest.min(self.left / times).max(20));
        let delay = (20.0 * (longest / 20.0).powf(self.random.f64().sqrt())) as u32;
        self.left = self.left.saturating_sub(delay * times);
        delay
    }

    /// The same for time that really passes, which is seldom long.
    fn wait(&mut self, times: u32) -> u32 {
        let longest = if self.random.u8(..8) == 0 { self.longest_wait } else { 1200 };
        let wait = self.delay(longest / times, times);
        self.page.waits += wait * times;
        wait
    }

    /// One link of the chain. It sets `ok` to `works`.
    fn cause(&mut self, number: usize, works: bool) -> String {
        let (word, status) = if works { ("fine", 200) } else { ("refused", self.pick(&[409, 500, 503])) };
        match self.random.u8(..7) {
            0 => self.request(status),
            1 => self.stream(word),
            2 => self.socket(number, word),
            3 => self.worker(number, word),
            4 => format!("{}; ok = {works};", self.timer()),
            5 => {
                let tries = self.random.u32(2..5);
                let pause = self.delay(LONGEST, (1 << tries) - 2);
                format!(
                    "for (let n = 1; ; n++) {{ ok = (await api(n < {tries} ? 503 : {status}, 30)).ok;
                     if (ok || n === {tries}) break; await sleep({pause} * 2 ** (n - 1)); }}"
                )
            }
            _ => {
                let polls = self.random.u32(2..13);
                let pause = self.delay(LONGEST, polls);
                let polling = if self.random.bool() {
                    format!(
                        "for (let n = 0; n < {polls}; n++) {{ await sleep({pause}); await (await api(200, 20)).json(); }}"
                    )
                } else {
                    format!(
                        "await new Promise(done => {{ let n = 0; const timer = setInterval(async () => {{
                         const last = ++n === {polls}; if (last) clearInterval(timer); await api(200, 20); if (last) done(); }}, {pause}); }});"
                    )
                };
                format!("{polling} ok = {works};")
            }
        }
    }

    fn request(&mut self, status: u16) -> String {
        match self.random.u8(..3) {
            0 => format!("ok = (await api({status}, {})).ok;", self.wait(1)),
            1 => format!(
                "ok = await new Promise(done => {{ const x = new XMLHttpRequest(); x.open('POST', '/api/{status}?ms={}');
                 x.onload = () => done(x.status < 400); x.send(); }});",
                self.wait(1)
            ),
            // The time limit must not be run while the request is open.
            _ => {
                let wait = self.wait(1);
                format!("ok = await Promise.race([api({status}, {wait}).then(r => r.ok), sleep({}).then(() => false)]);", wait + 9000)
            }
        }
    }

    fn stream(&mut self, word: &str) -> String {
        let kind = self.random.u8(..4);
        let pause = self.wait(3);
        let url = format!(
            "'/stream?ms={pause}&say=one|two|{word}&type={}'",
            self.pick(&["text/event-stream", "application/x-ndjson"])
        );
        let reading = match kind {
            0 => format!(
                "text = await new Promise(done => {{ const s = new EventSource('/stream?ms={pause}&say=one|two|{word}');
                 s.onmessage = e => {{ if (e.data === '{word}') {{ s.close(); done(e.data); }} }}; }});"
            ),
            1 => format!(
                "const r = (await fetch({url})).body.getReader();
                 for (let p; !(p = await r.read()).done;) text += new TextDecoder().decode(p.value);"
            ),
            2 => format!(
                "for await (const p of (await fetch({url})).body.pipeThrough(new TextDecoderStream())) text += p;"
            ),
            _ => format!(
                "await (await fetch({url})).body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({{ write(p) {{ text += p; }} }}));"
            ),
        };
        format!("{{ let text = ''; {reading} ok = text.includes('fine'); }}")
    }

    /// A socket's answer may take long. Once it has begun, a second's silence ends it.
    fn socket(&mut self, number: usize, word: &str) -> String {
        let opening = self.delay(600, 1);
        self.page
            .at_load
            .push(format!("const socket{number} = new WebSocket(`ws://${{location.host}}/ws?ms={opening}`);"));
        let before = self.pick(&[0, 0, 1, 6]);
        let pause = if before == 0 { self.wait(1) } else { self.delay(300, before + 1) };
        format!(
            "ok = await new Promise(done => {{ socket{number}.onmessage = e => e.data === 'wait' || done(e.data === 'fine');
             socket{number}.send('{pause} {}{word}'); }});",
            "wait|".repeat(before as usize)
        )
    }

    fn worker(&mut self, number: usize, word: &str) -> String {
        let pause = self.wait(1);
        let answer = format!("port.onmessage = e => setTimeout(() => port.postMessage(e.data), {pause})");
        let worker = match self.random.u8(..3) {
            0 => format!("new Worker(scriptOf('const port = self; {answer}'))"),
            1 => format!("new Worker(scriptOf('const port = self; {answer}'), {{ type: 'module' }})"),
            _ => format!("new SharedWorker(scriptOf('onconnect = ({{ ports: [port] }}) => {answer}')).port"),
        };
        self.page.at_load.push(format!("const worker{number} = {worker};"));
        format!(
            "ok = await new Promise(done => {{ worker{number}.onmessage = e => done(e.data === 'fine'); worker{number}.postMessage('{word}'); }});"
        )
    }

    fn timer(&mut self) -> String {
        let delay = self.delay(LONGEST, 1);
        match self.random.u8(..4) {
            0 => format!("await sleep({delay})"),
            1 => format!("for (let n = 0; n < 8; n++) await sleep({})", delay / 8),
            // A debounce as lodash has it, which looks at the time and sets itself again.
            2 => format!(
                "await new Promise(done => {{ const {{ now }} = Date, last = now(); (function check() {{
                 const left = last + {delay} - now(); left > 0 ? setTimeout(check, left) : done(); }})(); }})"
            ),
            _ => format!(
                "await new Promise(done => {{ const end = performance.now() + {delay};
                 const timer = setInterval(() => performance.now() >= end && done(clearInterval(timer)), 250); }})"
            ),
        }
    }

    /// Something that runs beside the chain and takes nothing back.
    fn bystander(&mut self) {
        let tick = "$('clock').textContent = new Date().toISOString()";
        let (at_load, on_click) = match self.random.u8(..7) {
            0 => (format!("setInterval(() => {tick}, 200);"), String::new()),
            1 => (String::new(), format!("setInterval(() => {tick}, 1000);")),
            2 => ("setInterval(() => api(200, 30), 700);".into(), String::new()),
            3 => (String::new(), "(async () => { for (;;) { await sleep(3000); await api(200, 10); } })();".into()),
            4 => (String::new(), "setTimeout(() => warn('Still there?'), 600_000);".into()),
            5 => (String::new(), "navigator.sendBeacon('/api/204');".into()),
            _ => (
                "{ const feed = new WebSocket(`ws://${location.host}/ws`); feed.onopen = () => feed.send('900 ' + 'news|'.repeat(90));
                 feed.onmessage = e => $('clock').textContent = e.data + e.timeStamp; }".into(),
                String::new(),
            ),
        };
        self.page.at_load.push(at_load);
        self.page.on_click.push(on_click);
    }

    /// What the page does with `ok`, and the checks that are about that.
    fn ending(&mut self) {
        let says_so = "ensure text 'role=status' Saved";
        let (taking_back, steps): (&str, &[&str]) = match self.random.u8(..6) {
            0 => ("$('out').textContent = 'Not saved'", &[says_so]),
            1 => ("$('out').textContent = 'Refused'", &["ensure visible 'text=Saved'"]),
            2 => ("$('place').innerHTML = '<p>Refused</p>'", &["ensure visible 'text=Saved'"]),
            3 => ("warn('Refused')", &["ensure absent 'role=alert'"]),
            4 => ("warn('Refused')", &[says_so, "ensure absent 'role=alert'"]),
            _ => ("warn('Refused')", &["never visible 'role=alert'", says_so]),
        };
        let (before, after) = steps.split_at(usize::from(steps[0].starts_with("never")));
        self.page.steps = [before, &["click 'role=button label=Save'"], after].concat();
        let leaving = self.pick(&[
            "",
            "setTimeout(() => $('out').textContent = '', 8000)",
            "setTimeout(() => $('out').remove(), 9000)",
        ]);
        self.page.on_click.push(format!("if (ok) {{ {leaving} }} else {taking_back};"));
    }
}

impl Page {
    fn compose(seed: u64, longest_wait: u32) -> Page {
        let mut composer =
            Composer { random: Rng::with_seed(seed), page: Page::default(), left: LONGEST, longest_wait };
        composer.page.is_sound = composer.random.bool();
        (0..composer.random.u8(..3)).for_each(|_| composer.bystander());
        let length = composer.random.usize(1..4);
        for number in 1..=length {
            let cause = composer.cause(number, composer.page.is_sound || number < length);
            composer.page.on_click.push(cause);
        }
        composer.ending();
        composer.page
    }

    fn script(&self) -> String {
        let (at_load, on_click) = (self.at_load.join("\n"), self.on_click.join("\n"));
        format!(
            "{at_load}\n$('save').onclick = async () => {{ let ok; $('out').textContent = 'Saved';\n{on_click}\n}};"
        )
    }

    /// `None` if its verdict is right. Else that verdict, and what to print.
    fn play(&self) -> Option<(Verdict, String)> {
        let encoded: String = self.script().bytes().map(|byte| format!("%{byte:02x}")).collect();
        // A slow server needs `within`, as it would in a contract.
        let within = |step: &&str| {
            if step.starts_with("ensure") { format!(" --within {}ms", 8000 + self.waits) } else { String::new() }
        };
        let steps: Vec<String> = self.steps.iter().map(|step| format!("{step}{}", within(step))).collect();
        let outcome = Browser::open(&format!("/composed.html#{encoded}")).play(steps.iter().map(String::as_str));
        let wanted = if self.is_sound { Verdict::Pass } else { Verdict::Fail };
        let error = outcome.error.map(|error| error.to_string()).unwrap_or_default();
        let thrown = outcome.warnings.iter().find(|warning| warning.contains("page error"));
        (outcome.verdict != wanted || thrown.is_some()).then(|| {
            let why = format!(
                "wanted {wanted}, got {} {error} {thrown:?}\n{:?}\n{}",
                outcome.verdict,
                self.steps,
                self.script()
            );
            (outcome.verdict, why)
        })
    }
}

/// No broken page may pass. Of the broken and of the sound, at most one in a hundred may get another wrong verdict.
fn play_all(seeds: Range<u64>, longest_wait: u32) {
    let chosen = std::env::var("COMPOSED").ok().and_then(|range| {
        let (first, end) = range.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    });
    let seeds = Mutex::new(chosen.unwrap_or(seeds));
    // For broken and for sound pages: how many there were, and how many of them got the wrong verdict.
    let counts = Mutex::new([(0, 0); 2]);
    let false_passes = Mutex::new(Vec::new());
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let page = Page::compose(seed, longest_wait);
                    let wrong = page.play().inspect(|(_, why)| println!("seed {seed}: {why}\n"));
                    if !page.is_sound && wrong.as_ref().is_some_and(|(verdict, _)| *verdict == Verdict::Pass) {
                        false_passes.lock().unwrap().push(seed);
                    }
                    let (all, missed) = &mut counts.lock().unwrap()[usize::from(page.is_sound)];
                    (*all, *missed) = (*all + 1, *missed + usize::from(wrong.is_some()));
                }
            });
        }
    });
    let [(broken, missed), (sound, refused)] = counts.into_inner().unwrap();
    println!(
        "{} of {broken} broken pages failed, and {} of {sound} sound pages passed",
        broken - missed,
        sound - refused
    );
    assert_eq!(false_passes.into_inner().unwrap(), [0; 0], "these seeds passed wrongly");
    assert!(missed * 100 <= broken && refused * 100 <= sound);
}

#[test]
fn a_sample_gets_its_verdicts() {
    play_all(0..18, 1200);
}

mod thorough {
    #[test]
    #[ignore = "takes minutes; scripts/thorough runs it"]
    fn five_hundred_get_their_verdicts() {
        super::play_all(1000..1500, super::LONGEST);
    }
}
