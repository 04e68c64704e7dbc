//! Scoped observation finds all that reading the whole page finds, on random pages and after random changes.

use std::time::Duration;

use fastrand::Rng;
use uiproof_core::{
    Activity, Adapter, Deadline, Event, Filter, Launch, Lease, Locator, Node, Operation, Pattern, Role, Scope,
    Snapshot, State,
};
use uiproof_web::{App, Device};

use crate::kit::Browser;

const PHRASES: [&str; 7] = ["Save", "Save draft", "2 items left", "Straße", "Café au lait", "Order 12", "Saved"];

/// The rules that the generated markup uses. `#on:checked` and `.later` change what is drawn with no mutation.
const STYLES: &str = r#"
    .gen::before { content: "Save" } .attr::after { content: attr(data-say) } .upper { text-transform: uppercase }
    .sr { position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0, 0, 0, 0) }
    .when-on { display: none } #on:checked ~ * .when-on { display: inline } #on:checked ~ * .swap::after { content: " draft" }
    .card { position: relative } .veil { position: absolute; inset: 0; background: #eee }
    #on:checked ~ * .ghost { pointer-events: none } .stack { display: grid } .stack > * { grid-area: 1 / 1; background: #fff }
"#;

struct Markup {
    rng: Rng,
    ids: usize,
}

impl Markup {
    fn phrase(&mut self) -> &'static str {
        PHRASES[self.rng.usize(..PHRASES.len())]
    }

    /// A phrase, written in one of the ways that hide it from a plain search of the markup.
    fn words(&mut self) -> String {
        let phrase = self.phrase();
        let cut = phrase.char_indices().nth(self.rng.usize(1..4)).unwrap().0;
        let (start, end) = phrase.split_at(cut);
        match self.rng.u8(..12) {
            0 => format!("<b>{start}</b>{end}"),
            1 => format!("<span>{start}</span><span hidden>never</span><i>{end}</i>"),
            2 => format!("{start}<span class=sr>aside</span>{end}"),
            3 => format!("<span class=upper>{start}&shy;{end}</span>"),
            4 => format!("<span class=attr data-say='{phrase}'></span>"),
            5 => "<span class=gen></span>".into(),
            6 => format!("<span class=swap>Save</span><span class=when-on>{end}</span>"),
            7 => format!("<span>{}<i slot=a>{start}</i></span>", self.shadow(&format!("<slot name=a></slot>{end}"))),
            8 => format!("<img alt='{phrase}' width=20 height=20 src=/none>"),
            _ => phrase.into(),
        }
    }

    fn shadow(&mut self, content: &str) -> String {
        format!("<template shadowrootmode={}>{content}</template>", if self.rng.bool() { "open" } else { "closed" })
    }

    fn block(&mut self, depth: u8) -> String {
        self.ids += 1;
        let (id, words, phrase) = (self.ids, self.words(), self.phrase());
        let kind = self.rng.u8(..if depth == 0 { 9 } else { 19 });
        let mut inner = || (0..self.rng.u8(1..4)).map(|_| self.block(depth - 1)).collect::<String>();
        match kind {
            0 => format!("<button>{words}</button>"),
            1 => format!("<a href=#{id}>{words}</a> {phrase}"),
            2 => format!("<label>{words} <input placeholder='{phrase}'></label>"),
            3 => format!("<div id=n{id}>{words}</div><button aria-labelledby=n{id}>x</button>"),
            4 => format!("<input type=checkbox id=n{id}><label for=n{id}>{words}</label>"),
            5 => format!("<input type=submit value='{phrase}' data-testid=mark>"),
            6 => format!("<h2>{words}</h2>"),
            7 => format!("<div role=status data-testid=mark>{words}</div>"),
            8 => format!("<p class=later>{words}</p>"),
            9 => format!("<ul><li>{}</li><li>{words}</li></ul>", inner()),
            10 => format!("<section aria-label='{phrase}'>{}</section>", inner()),
            11 => format!("<div class=card>{}<div class='veil ghost'></div></div>", inner()),
            12 => format!("<div class=stack><div>{}</div><div class=card>{words}</div></div>", inner()),
            13 => format!("<div style='height:30px;overflow:auto'>{}</div>", inner()),
            14 => format!("<details><summary>{words}</summary>{}</details>", inner()),
            15 => {
                let document = format!("<style>{STYLES}</style>{}", inner());
                format!("<iframe srcdoc=\"{}\"></iframe>", document.replace('&', "&amp;").replace('"', "&quot;"))
            }
            16 => {
                let (light, dark) = (inner(), inner());
                format!("<div>{}{light}</div>", self.shadow(&format!("<style>{STYLES}</style>{dark}<slot></slot>")))
            }
            17 => format!("<div role=group>{}</div>", inner()),
            _ => format!("<div>{}</div>", inner()),
        }
    }

    /// A script that changes the page.
    fn change(&mut self) -> String {
        let any = format!("(all => all[{} % all.length])(document.querySelectorAll('main *'))", self.rng.u16(..));
        match self.rng.u8(..6) {
            0 => "document.getElementById('on').checked ^= true".into(),
            1 => "document.styleSheets[0].insertRule('.later:nth-child(odd) { opacity: 0 }')".into(),
            2 => "document.styleSheets[0].insertRule('h2::before { content: \"Order 12 \" }')".into(),
            3 => format!("{any}.remove()"),
            4 => format!("{any}.setAttribute('aria-label', '{}')", self.phrase()),
            _ => format!("{any}.after('{}')", self.phrase()),
        }
    }

    fn locator(&mut self, depth: u8) -> Locator {
        use Role::*;
        let phrase = self.phrase();
        let part: String = phrase.chars().skip(self.rng.usize(..2)).take(self.rng.usize(3..9)).collect();
        let pattern = match self.rng.u8(..5) {
            0 => Pattern::Part(part),
            1 => Pattern::Regex(format!("(?i){part}.?")),
            _ => Pattern::Whole(phrase.to_uppercase()),
        };
        let role =
            self.rng.choice([Button, Link, Textbox, Checkbox, Heading, Status, ListItem, Region, Group]).unwrap();
        let locator = match self.rng.u8(..9) {
            0 | 1 => Filter::Text(pattern).into(),
            2 => Filter::Name(pattern).into(),
            3 | 4 => Locator::named(role, pattern),
            5 => Locator::from(Filter::Role(role)).and(Filter::Text(pattern)),
            6 => Filter::Role(role).into(),
            7 => Filter::Placeholder(pattern).into(),
            _ => self.rng.choice([Filter::TestId("mark".into()), Filter::Css("h2, .later".into())]).unwrap().into(),
        };
        match self.rng.u8(..if depth == 0 { 1 } else { 12 }) {
            1 | 2 => locator.within(self.locator(depth - 1)),
            3 => locator.and(Filter::Has(self.locator(depth - 1))),
            4 => locator.and(Filter::HasNot(self.locator(depth - 1))),
            5 => Locator { nth: Some(self.rng.i64(-1..2)), ..locator },
            6 => locator.and(Filter::State(State::OnScreen, true)),
            7 => Filter::FirstOf(vec![locator, self.locator(depth - 1)]).into(),
            _ => locator,
        }
    }
}

fn soon() -> Deadline {
    Deadline::after(Duration::from_secs(60))
}

fn evaluate(page: &mut dyn Adapter, script: &str) {
    page.operate(&Operation::Evaluate(format!("void ({script})")), soon()).unwrap();
    wait_until_loaded(page);
}

fn wait_until_loaded(page: &mut dyn Adapter) {
    let deadline = soon();
    while page.activity(deadline).unwrap() != Activity::Known(Vec::new()) {
        assert!(!deadline.passed(), "the page did not settle");
        page.events(Duration::from_millis(20), deadline).unwrap();
    }
}

fn blank_page() -> Box<dyn Adapter> {
    let launch = Launch { base_url: Some(uiproof_tests_web::server().into()), ..Launch::default() };
    let mut page = Device::lease(None, soon()).unwrap().open(&App::default(), &launch, soon()).unwrap();
    page.operate(&Operation::Launch(Some("/css-mask.html".into())), soon()).unwrap();
    evaluate(&mut *page, "document.body.innerHTML = ''");
    page
}

/// All that a verdict about a locator can depend on.
fn facts(tree: &Snapshot, locator: &Locator) -> Vec<String> {
    let found = tree.find(locator).unwrap().into_iter().map(|at| {
        let Node { id, role, name, checked, scrolled_out, covered_by, .. } = &tree[at];
        format!("e{id} {role} {name:?} {:?} {checked:?} {scrolled_out} {}", tree.text(at), covered_by.is_some())
    });
    found.chain([format!("blank: {}, unread: {}", tree.is_blank(), tree.unread().is_some())]).collect()
}

/// `UIPROOF_SEEDS=n` tries more pages.
#[test]
fn a_prefilter_never_drops_a_match() {
    let seeds: u64 = std::env::var("UIPROOF_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let launch = Launch { base_url: Some(uiproof_tests_web::serve_folder(folder.path().into())), ..Launch::default() };
    let device = Device::lease(std::env::var("UIPROOF_TEST_DEVICE").ok().as_deref(), soon()).unwrap();
    let mut page = device.open(&App::default(), &launch, soon()).unwrap();
    let (mut matches, mut partial, mut mistakes) = (0, 0, Vec::new());
    for seed in 0..seeds {
        let mut markup = Markup { rng: Rng::with_seed(seed), ids: 0 };
        let body: String = (0..14).map(|_| markup.block(2)).collect();
        let html = format!("<!doctype html><style>{STYLES}</style><input type=checkbox id=on><main>{body}</main>");
        std::fs::write(folder.path().join(format!("{seed}.html")), &html).unwrap();
        page.operate(&Operation::Launch(Some(format!("/{seed}.html"))), soon()).unwrap();
        wait_until_loaded(page.as_mut());
        let mut changes = Vec::new();
        for _ in 0..4 {
            let locators: Vec<Locator> = (0..15).map(|_| markup.locator(1)).collect();
            // The scopes come first, so that they gain nothing from a whole reading.
            let scoped: Vec<Snapshot> =
                locators.iter().map(|one| page.observe(&Scope::of([one]), soon()).unwrap()).collect();
            let whole = page.snapshot(soon()).unwrap();
            for (locator, scoped) in locators.iter().zip(&scoped) {
                let expected = facts(&whole, locator);
                let found = facts(scoped, locator);
                if found != expected {
                    mistakes.push(format!("seed {seed}, {locator}: {found:?} for {expected:?}, after {changes:?}"));
                }
                matches += expected.len() - 1;
                partial += u64::from(scoped.partial);
            }
            changes.push(markup.change());
            evaluate(page.as_mut(), &changes[changes.len() - 1]);
        }
    }
    assert!(mistakes.is_empty(), "the pages are in {}\n{}", folder.keep().display(), mistakes.join("\n"));
    assert!(matches as u64 > seeds * 40 && partial > seeds * 40, "only {matches} matches, {partial} partial trees");
}

/// The lines of change that a failure lists, after some clicks on a table of `rows` rows.
fn changes_after_a_click(rows: usize) -> Vec<String> {
    let mut page = Browser::hasty("/kitchen.html");
    page.evaluate(&format!(
        "document.body.innerHTML = '<button>Next</button><ul></ul>';
        const list = document.querySelector('ul');
        list.innerHTML = Array.from({{ length: {rows} }}, (_, at) => `<li>Order ${{at}}</li>`).join('');
        let clicks = 0;
        document.querySelector('button').onclick = () => {{
            list.children[3].textContent += '!';
            list.children[5].remove();
            list.children[9].after(Object.assign(document.createElement('li'), {{ textContent: `New ${{++clicks}}` }}));
            list.prepend(list.children[20]);
        }}; 0"
    ));
    page.run("click role=button\nclick role=button");
    page.refuse("ensure visible role=alert --within 0ms");
    page.0.finish().changed.unwrap()
}

#[test]
fn a_failure_lists_what_the_last_action_changed_and_nothing_from_before() {
    let lines = [
        "> listitem \"Order 19\" moved",
        "~ listitem \"Order 2\" → listitem \"Order 2!\"",
        "+ listitem \"New 2\"",
        "- listitem \"Order 4\"",
    ];
    for rows in [30, 2000] {
        assert_eq!(changes_after_a_click(rows), lines, "{rows} rows");
    }
}

#[test]
fn a_transition_is_finished_with_its_event_and_not_waited_out() {
    let mut page = Browser::open("/kitchen.html");
    page.evaluate(
        "document.body.innerHTML = '<button style=\"transition: color 900ms\">Fade</button><p role=status></p>';
        const [button, status] = document.body.children;
        button.onclick = () => {
            button.style.color = 'red';
            // Left to itself, it would end in a minute.
            button.getAnimations()[0].currentTime = -60000;
        };
        // Rewinding a transition that has begun sends an end of its own, with no time elapsed.
        button.ontransitionend = ({ elapsedTime }) => elapsedTime > 0 && status.append('Faded'); 0",
    );
    page.run("click role=button\nensure text role=status Faded");
}

#[test]
fn a_change_in_a_bar_that_rows_have_scrolled_under_is_reported_alone() {
    let mut page = blank_page();
    let bar = "<nav style=\"position:fixed; inset:0 0 auto; height:80px; background:#eee\"><b id=total>0</b></nav>";
    evaluate(
        &mut *page,
        &format!("document.body.innerHTML = '{bar}<hr style=height:99px>' + '<p>Row</p>'.repeat(400)"),
    );
    evaluate(&mut *page, "scrollTo(0, 500)");
    page.snapshot(soon()).unwrap();
    page.events(Duration::ZERO, soon()).unwrap();
    evaluate(&mut *page, "0");
    page.events(Duration::ZERO, soon()).unwrap();
    evaluate(&mut *page, "document.querySelector('nav').append(' items')");
    page.observe(&Scope::default(), soon()).unwrap();
    let size = |event| if let Event::Update(update) = event { Some(update.tree.nodes().len()) } else { None };
    let sizes = Vec::from_iter(page.events(Duration::ZERO, soon()).unwrap().into_iter().filter_map(size));
    assert!(!sizes.is_empty() && sizes.iter().all(|size| *size < 10), "{sizes:?}");
}

#[test]
fn words_that_a_component_or_an_escaped_class_generates_are_candidates() {
    let mut page = blank_page();
    evaluate(&mut *page, r#"document.body.innerHTML = `<h1>Form</h1><p class="a&b"></p><div id=host lit></div>`"#);
    evaluate(&mut *page, r#"document.head.innerHTML = `<style>.a\\&b::after { content: "Required" }</style>`"#);
    let inside = r#"<style>:host([lit]) > p::after { content: "Optional" }</style><p></p>"#;
    evaluate(&mut *page, &format!("host.attachShadow({{ mode: 'open' }}).innerHTML = `{inside}`"));
    for words in ["Required", "Optional"] {
        let locator = Locator::from(Filter::Text(words.into()));
        let tree = page.observe(&Scope::of([&locator]), soon()).unwrap();
        assert_eq!(tree.find(&locator).unwrap().len(), 1, "{words}");
    }
}
