//! "Visible" agrees with whole screenshots, on random layouts.
//!
//! A page holds 64 layouts in tiles, each with one text. The oracle compares screenshots of the whole viewport with and
//! without the texts, at several scroll positions. It knows nothing of styles, boxes or letters.

use std::time::Duration;

use fastrand::Rng;
use uiproof_core::{
    Adapter, Claim, Condition, Deadline, Filter, Launch, Lease, Locator, Node, Operation, Paint, Scope, Shot,
};
use uiproof_web::{App, Device};

const TILE: (usize, usize) = (160, 90);
const ACROSS: usize = 8;
const TILES: usize = 64;

/// Styles for the boxes around a text. Those with a `!` mostly hide it, and many others do in company.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "", "", "", "", "background:#fff", "background:#dde", "background:#123;color:#fff", "background:linear-gradient(#fff,#cde)",
    // Stacking.
    "position:relative", "position:relative;z-index:2", "position:relative;z-index:-1", "position:absolute;left:4px;top:4px",
    "position:fixed;left:6px;top:20px", "isolation:isolate", "will-change:opacity", "display:grid", "display:flex", "display:contents",
    "opacity:.8", "!opacity:.02", "pointer-events:none",
    // Clipping.
    "overflow:hidden", "!overflow:hidden;height:0", "!overflow:hidden;width:9px", "!overflow:clip;height:3px", "contain:paint",
    "!contain:strict", "!overflow:hidden;border-radius:50%;width:400px;height:400px", "overflow:hidden;border-radius:6px",
    "clip-path:inset(0)", "!clip-path:inset(0 96% 0 0)", "clip-path:circle(200px)", "!clip-path:circle(6px at 100% 100%)",
    "!clip-path:polygon(0 100%,100% 100%,100% 0,99% 0,99% 99%,0 99%)", "!clip-path:path('M0 0H2V2H0Z')", "clip-path:ellipse(90% 300%)",
    "!position:absolute;clip:rect(0,4px,40px,0)",
    // Transforms.
    "transform:translate(5px,3px)", "!translate:-300px", "transform:scale(.95)", "!scale:.1", "!scale:.05 1", "rotate:3deg",
    "!transform:rotateY(180deg);backface-visibility:hidden", "!rotate:x 180deg;backface-visibility:hidden", "!transform:rotateX(89deg)",
    "transform:perspective(400px) rotateY(10deg)", "transform-style:preserve-3d", "transform:skewX(-8deg)", "!zoom:.1",
    // Masks.
    "mask-image:linear-gradient(#000,#000)", "!mask-image:linear-gradient(#0000,#0000)", "!mask-image:linear-gradient(90deg,#0000 92%,#000)",
    "mask-image:linear-gradient(90deg,#000 80%,#0000)", "!mask:linear-gradient(#000,#000) 0 0/4px 4px no-repeat",
    // Filters and blending.
    "!filter:blur(20px)", "filter:grayscale(1)", "!filter:opacity(.01)", "!filter:contrast(0);background:#fff", "filter:invert(1);background:#fff",
    "!filter:brightness(0);background:#fff", "filter:drop-shadow(0 1px 1px #0003)", "mix-blend-mode:multiply", "!mix-blend-mode:screen",
    "!mix-blend-mode:lighten", "backdrop-filter:blur(4px)", "!box-shadow:inset 0 0 0 99px #111",
    "content-visibility:auto", "content-visibility:auto;contain-intrinsic-size:120px 20px", "!content-visibility:hidden",
    "position:sticky;top:0",
];
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", "", "", "", "", "", "", "", "font-weight:bold", "color:#888", "color:#c00", "!color:#fbfbfb", "!color:#fff", "color:oklch(.4 .1 250)",
    "color:#0000;background:linear-gradient(#c00,#00c);background-clip:text", "!-webkit-text-fill-color:#0000", "text-shadow:0 1px #fff",
    "!font-size:2px", "position:relative;z-index:3", "color:#0000;text-shadow:0 0 #000",
];
/// Where a box beside a text goes, and what it paints. The order of painting decides whether it is a cover or a ground.
#[rustfmt::skip]
const PLACES: &[&str] = &[
    "position:absolute;inset:0", "position:absolute;inset:0;z-index:1", "position:absolute;inset:0;z-index:-1",
    "position:absolute;inset:-40px", "position:absolute;inset:0 0 0 10px", "position:absolute;right:0;top:0;width:20px;height:20px",
    "position:fixed;inset:0", "position:relative;height:40px;margin:-24px 0 -16px", "height:40px;margin:-20px 0", "grid-area:1/1",
    "position:absolute;left:0;top:0;width:0;height:0", "height:24px;transform:translateY(-22px)",
];
#[rustfmt::skip]
const PAINTS: &[&str] = &[
    "", "background:#eee", "background:#eee", "background:#111", "background:#0002", "background:#fffffffc", "background:linear-gradient(#cde,#fff)",
    "background:#246;border-radius:50%", "backdrop-filter:blur(20px)", "box-shadow:0 0 0 70px #eee", "outline:60px solid #fff",
    "border:45px solid #eee;box-sizing:border-box", "background:#eee;opacity:.3", "background:#eee;clip-path:circle(5px at 100% 0)",
    "background:#fff;mix-blend-mode:multiply",
];

/// Styles that hide are picked less often, so that about half of the texts are seen.
fn pick(rng: &mut Rng, styles: &[&'static str]) -> &'static str {
    let style = styles[rng.usize(..styles.len())];
    if style.starts_with('!') && rng.u8(..3) > 0 { pick(rng, styles) } else { style.trim_start_matches('!') }
}

fn layout(rng: &mut Rng, number: usize) -> String {
    let mut html = format!("<span class=text style=\"{}\">Order {number:02}</span>", pick(rng, TEXTS));
    for level in 0..rng.usize(1..4) {
        let (mut before, mut after, id) = (String::new(), String::new(), format!("n{number}-{level}"));
        let pointer = pick(rng, &["", "", "pointer-events:none"]);
        let other = format!("{};{};{pointer}", pick(rng, PLACES), pick(rng, PAINTS));
        match rng.u8(..12) {
            0 => before = format!("<div style=\"{other}\"></div>"),
            1 | 2 => after = format!("<div style=\"{other}\"></div>"),
            3 => after = format!("<style>#{id}::after {{ content: ''; position: absolute; {other} }}</style>"),
            _ => {}
        }
        html = format!("<div id={id} style=\"{}\">{before}{html}{after}</div>", pick(rng, WRAPPERS));
    }
    if rng.u8(..6) == 0 {
        let bar =
            format!("position:sticky;top:0;z-index:5;background:#ddd;height:{}px", pick(rng, &["0", "16", "16", "70"]));
        let gap = pick(rng, &["0", "150"]);
        html = format!(
            "<div class=scroller><div style=\"{bar}\"></div><div style=\"margin:{gap}px 0 100px;position:relative\">{html}</div></div>"
        );
    }
    html
}

/// One page in four has its tiles below the fold, where no hit test reaches.
fn page_of(layouts: &[String], is_below: bool) -> String {
    let tiles: String = layouts.iter().map(|layout| format!("<section>{layout}</section>")).collect();
    format!(
        "<!doctype html><style>body {{ margin: {}px 0 0; font: 16px sans-serif }} * {{ scrollbar-width: none }}
        main {{ display: grid; grid: repeat(8, 90px) / repeat(8, 160px) }} .scroller {{ height: 70px; overflow: auto }}
        section {{ contain: strict; padding: 10px; background: #fff }} .off .text {{ visibility: hidden }}</style><main>{tiles}</main>",
        if is_below { 1000 } else { 0 }
    )
}

fn soon() -> Deadline {
    Deadline::after(Duration::from_secs(600))
}

fn run(page: &mut dyn Adapter, script: &str) {
    let script =
        format!("(async () => {{ {script}; for (const _ of [1, 2]) await new Promise(requestAnimationFrame); }})()");
    page.operate(&Operation::Evaluate(script), soon()).unwrap();
}

/// For each tile, how much each of its pixels changes when the texts are taken away.
fn ink(page: &mut dyn Adapter) -> Vec<Vec<u8>> {
    let mut shoot = |class: &str| {
        run(page, &format!("document.body.className = '{class}'"));
        let png = page.screenshot(Shot::default(), soon()).unwrap().png;
        let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
        let mut data = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut data).unwrap();
        (data, info.color_type.samples(), info.line_size)
    };
    let ((without, channels, line), (with, ..)) = (shoot("off"), shoot(""));
    let tile = |at: usize| {
        let mut changes = Vec::new();
        for y in at / ACROSS * TILE.1..(at / ACROSS + 1) * TILE.1 {
            let row = y * line + at % ACROSS * TILE.0 * channels..y * line + (at % ACROSS + 1) * TILE.0 * channels;
            if with[row.clone()] != without[row.clone()] {
                let pixels = with[row.clone()].chunks(channels).zip(without[row].chunks(channels));
                changes.extend(pixels.map(|(a, b)| (0..3).map(|part| a[part].abs_diff(b[part])).max().unwrap()));
            }
        }
        changes
    };
    (0..TILES).map(tile).collect()
}

/// How much of a text is drawn in a tile.
#[derive(Clone, Copy)]
struct Strength {
    /// The strongest change of a pixel.
    peak: u8,
    /// How many pixels change by over half of that, and how many enough to be noticed.
    strong: f64,
    noticeable: f64,
}

fn strength(changes: &[u8]) -> Strength {
    let peak = changes.iter().copied().max().unwrap_or(0);
    let over = |least: u8| changes.iter().filter(|change| **change > least).count() as f64;
    Strength { peak, strong: over(peak / 2), noticeable: over(16) }
}

/// Whether each text can be seen, or `None` where people would disagree. `plain` is the strength of a plain text.
fn oracle(page: &mut dyn Adapter, plain: Strength) -> Vec<Option<bool>> {
    let mut looks = Vec::new();
    for gap in ["Infinity", "26", "50"] {
        run(page, &format!(
            "scrollTo(0, 9999); for (const list of document.querySelectorAll('.scroller')) {{ list.scrollTop = 0;
                list.scrollTop = Math.max(0, list.querySelector('.text').getBoundingClientRect().top - list.getBoundingClientRect().top - {gap}); }}"
        ));
        looks.push(ink(page));
    }
    let judge = |tile: usize| {
        let mut looks = looks.iter().map(|look| strength(&look[tile]));
        let is_seen = looks.clone().any(|look| look.peak >= 80 && (0.75..2.0).contains(&(look.strong / plain.strong)));
        let is_hidden = looks.all(|look| look.noticeable / plain.noticeable <= 0.15);
        (is_seen || is_hidden).then_some(is_seen)
    };
    (0..TILES).map(judge).collect()
}

/// Whether `visible` holds of each text, when it is read by itself and when the page is read whole, and if it took pictures.
fn verdicts(page: &mut dyn Adapter) -> Vec<([bool; 2], bool)> {
    let locator = |number: usize| Locator::from(Filter::Text(format!("Order {number:02}").as_str().into()));
    let scope = |number| Scope::of_condition(&Condition::Element { target: locator(number), claim: Claim::Visible });
    let found = |tree: &uiproof_core::Snapshot, number| {
        tree.find(&locator(number)).unwrap().first().map(|at| tree[*at].clone())
    };
    let alone: Vec<Option<Node>> =
        (0..TILES).map(|number| found(&page.observe(&scope(number), soon()).unwrap(), number)).collect();
    let whole = page.observe(&Scope { paint: true, ..Scope::whole() }, soon()).unwrap();
    let both: Vec<[Option<Node>; 2]> =
        alone.into_iter().zip(0..).map(|(alone, number)| [alone, found(&whole, number)]).collect();
    let doubted: Vec<&Node> =
        both.iter().filter_map(|nodes| nodes.iter().flatten().find(|node| node.is_in_doubt())).collect();
    let paints = page
        .inspect_paint(
            &doubted,
            uiproof_core::Inspection { may_scroll: true, every_word: false, is_silent: false },
            soon(),
        )
        .unwrap();
    let is_seen = |node: &Node| {
        let paint = doubted.iter().position(|other| other.id == node.id).map(|at| &paints[at]);
        !node.is_in_doubt() || matches!(paint, Some(Paint::Seen { .. }))
    };
    let verdict = |nodes: &[Option<Node>; 2]| {
        (
            nodes.each_ref().map(|node| node.as_ref().is_some_and(is_seen)),
            nodes[0].as_ref().is_some_and(Node::is_in_doubt),
        )
    };
    both.iter().map(verdict).collect()
}

fn compare(seeds: std::ops::Range<u64>) {
    let folder = tempfile::tempdir().unwrap();
    let launch = Launch { base_url: Some(uiproof_tests_web::serve_folder(folder.path().into())), ..Launch::default() };
    let device = Device::lease(std::env::var("UIPROOF_TEST_DEVICE").ok().as_deref(), soon()).unwrap();
    let mut page = device.open(&App::default(), &launch, soon()).unwrap();
    let open = |page: &mut dyn Adapter, name: &str, html: String| {
        std::fs::write(folder.path().join(name), html).unwrap();
        page.operate(&Operation::Launch(Some(format!("/{name}"))), soon()).unwrap();
        run(page, "while (document.readyState !== 'complete') await new Promise(requestAnimationFrame)");
    };
    open(page.as_mut(), "plain.html", page_of(&["<span class=text>Order 35</span>".into()], false));
    let plain = strength(&ink(page.as_mut())[0]);
    let (mut hidden, mut visible, mut unclear, mut pictured) = (0, 0, 0, 0);
    let (mut passed_hidden, mut failed_visible) = (Vec::new(), Vec::new());
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let layouts: Vec<String> = (0..TILES).map(|number| layout(&mut rng, number)).collect();
        open(page.as_mut(), &format!("{seed}.html"), page_of(&layouts, seed % 4 == 1));
        let verdicts = verdicts(page.as_mut());
        for ((truth, (passes, took_pictures)), layout) in
            oracle(page.as_mut(), plain).into_iter().zip(verdicts).zip(&layouts)
        {
            let mistake = format!("seed {seed}, alone and whole {passes:?}, pictures {took_pictures}: {layout}");
            pictured += usize::from(took_pictures);
            *match truth {
                Some(true) => &mut visible,
                Some(false) => &mut hidden,
                None => &mut unclear,
            } += 1;
            match truth {
                Some(true) if passes.contains(&false) => failed_visible.push(mistake),
                Some(false) if passes.contains(&true) => passed_hidden.push(mistake),
                _ => {}
            }
        }
    }
    println!("{} of {hidden} hidden texts pass\n{}", passed_hidden.len(), passed_hidden.join("\n"));
    println!("{} of {visible} visible texts fail\n{}", failed_visible.len(), failed_visible.join("\n"));
    println!("{unclear} are neither clearly; {pictured} took pictures");
    let all = hidden + visible + unclear;
    assert!(
        hidden * 4 > all && visible * 4 > all && unclear * 8 < all,
        "the layouts are too alike, or the oracle too unsure"
    );
    assert!(
        passed_hidden.is_empty() && failed_visible.len() * 200 <= visible,
        "the pages are in {}",
        folder.keep().display()
    );
}

#[test]
fn visible_agrees_with_screenshots() {
    compare(0..2);
}

mod thorough {
    /// `UIPROOF_SEEDS=FROM..TO` tries other pages.
    #[test]
    fn visible_agrees_with_screenshots_on_2048_layouts() {
        let seeds = std::env::var("UIPROOF_SEEDS").unwrap_or_default();
        let (from, to) = seeds.split_once("..").unwrap_or(("0", "32"));
        super::compare(from.parse().unwrap()..to.parse().unwrap());
    }
}
