//! A user's crate, outside this checkout and with a git dependency on it, under all three runners.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use uiproof_support::Scratch;
use uiproof_test_support::{Ran, program, wait_until};

use super::processes::is_alive;

const CONTRACTS: &str = include_str!("../../../scratch/contracts.rs");

const TUTORIAL: &str = include_str!("../../../../../docs/tutorial.md");

/// The tutorial's code blocks in one language.
fn blocks(language: &str) -> Vec<&'static str> {
    TUTORIAL
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// Follows the tutorial in a crate that has the dependency, and sees what it shows.
fn follow_tutorial(folder: &Path, test: impl Fn() -> Ran) {
    let write = |file: &str, text: &str| fs::write(folder.join(file), text).unwrap();
    let (page, fix, shown) = (blocks("html")[0], blocks("js")[0], blocks("text"));
    fs::create_dir(folder.join("site")).unwrap();
    write("site/index.html", page);
    write("uiproof.toml", blocks("toml")[0]);
    write("tests/notes.rs", blocks("rust")[0]);
    let failed = test();
    shown[0].lines().for_each(|line| _ = failed.ended(101).says(line));
    let bug = page.lines().find(|line| line.contains("const stored")).unwrap();
    write("site/index.html", &page.replace(bug, fix));
    test().ended(0).says(shown[1].trim_end());
}

fn sh(script: &str, folder: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder);
    command
}

/// A repository that holds the working tree as it is now. The same files give the same commit, and so no new build.
fn publish(checkout: &Path) -> PathBuf {
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("published.git");
    let script = r#"
        rm -rf "$TO"; git init --quiet --bare "$TO"
        export GIT_DIR="$TO" GIT_WORK_TREE=. GIT_AUTHOR_DATE='@1000000000 +0000' GIT_COMMITTER_DATE='@1000000000 +0000'
        git add --all
        git update-ref HEAD "$(git -c user.name=test -c user.email=test@example.test commit-tree -m tree "$(git write-tree)")"
    "#;
    let mut command = sh(script, checkout);
    command.env("TO", &repository);
    Ran::of(command).ended(0);
    repository
}

#[test]
#[ignore = "needs git and cargo-nextest; scripts/test runs it"]
fn verdicts_are_the_same_under_every_runner() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (scratch, repository) = (Scratch::new().unwrap(), publish(&checkout));
    let write = |file: &str, text: &str| fs::write(scratch.path().join(file), text).unwrap();
    fs::create_dir(scratch.path().join("tests")).unwrap();
    fs::copy(checkout.join("Cargo.lock"), scratch.path().join("Cargo.lock")).unwrap();
    let manifest = format!(
        "[package]\nname = 'scratch'\nedition = '2021'\n\
         [dev-dependencies]\nuiproof = {{ git = 'file://{}' }}\n\
         [profile.dev]\ndebug = false\n\
         [[test]]\nname = 'own'\nharness = false\n[[test]]\nname = 'mixed'\nharness = false\n",
        repository.display()
    );
    write("Cargo.toml", &manifest);
    let serve = format!("echo $$ >>started; exec \"{}\" --port {{port}}", program("shop").display());
    write("uiproof.toml", &format!("[apps.shop.web]\nrun = '{serve}'\nstarts = {{ sign_in = '/login' }}\n"));
    write("tests/stock.rs", CONTRACTS);
    write("tests/own.rs", &format!("{CONTRACTS}\nuiproof::main!();\n"));
    write("tests/mixed.rs", "uiproof::main!();\nmod more {\n    #[test]\n    fn forgotten() {}\n}\n");

    let cargo = |arguments: &str, variables: &[(&str, &str)]| {
        let mut command = sh(&format!("exec cargo {arguments}"), scratch.path());
        std::env::vars()
            .filter(|(name, _)| name.starts_with("NEXTEST"))
            .for_each(|(name, _)| _ = command.env_remove(name));
        command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("scratch"));
        command.env("MEMBER_PASSWORD", "correct-horse").envs(variables.iter().copied());
        Ran::of(command)
    };
    let runners = [
        ("test --test stock", 101),
        ("test --test own", 101),
        ("nextest run --no-fail-fast --test stock --test own", 100),
    ];
    for (runner, red) in runners {
        write("started", "");
        let passed = cargo(runner, &[]);
        passed.ended(0).says("member_signs_in::web");
        assert!(!passed.text().contains("warning"), "{}", passed.text());
        let started = fs::read_to_string(scratch.path().join("started")).unwrap();
        assert_eq!(started.lines().count(), 1, "the app starts once under `cargo {runner}`");
        wait_until("the app ended", || !is_alive(started.trim().parse().unwrap()));

        let one = format!("{runner} member");
        cargo(&one, &[("SHOP_BREAK", "1")]).ended(red).says("FAIL member_signs_in::web").says("Wrong password");
        cargo(&one, &[("MEMBER_PASSWORD", "")])
            .ended(red)
            .says("INCONCLUSIVE member_signs_in::web")
            .says("SECRET_MISSING");
    }
    cargo("test --test mixed", &[]).ended(2).says("would silently skip").says("`forgotten` in tests/mixed.rs");
    follow_tutorial(scratch.path(), || cargo("test --test notes", &[]));

    let tree = cargo("tree --prefix none --format {p}", &[]).is(0, &[]).out;
    // The first line is the user's own crate.
    let crates: std::collections::BTreeSet<_> =
        tree.lines().skip(1).map(|line| line.trim_end_matches(" (*)")).collect();
    assert!(crates.len() <= 110, "a web user compiles {} crates", crates.len());
}
