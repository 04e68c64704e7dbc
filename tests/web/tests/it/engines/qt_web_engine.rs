//! An embedded Chromium that is not a browser: the preview of ReText, a Markdown editor on Qt WebEngine.
#![cfg(target_os = "linux")]

mod thorough {
    use uiproof_support::{Process, free_port};
    use uiproof_test_support::{Project, Ran, secs, wait_until};

    use super::super::kit::{is_inner, root_flag, run_again_with};

    const TRIP: &str = "# Trip to Lisbon\n\n<details><summary>Budget</summary><p>400 euros</p></details>\n\n\
        <label>Traveller <input></label> <label><input type=checkbox> Booked</label>\n\nSee the [packing list](packing.md).\n";

    /// Starts ReText on a private display, and gives its debugging port once it shows the preview.
    fn retext(project: &Project) -> (Process, String) {
        let settings = "[General]\nuseWebEngine=true\ndefaultPreviewState=normal-preview\nhandleWebLinks=true\n";
        project.write("config/ReText project/ReText.conf", settings);
        project.write("trip.md", TRIP);
        project.write("packing.md", "# Packing\n\n- Passport\n- Charger\n");
        let (mut command, address) = (project.program("xvfb-run"), format!("127.0.0.1:{}", free_port().unwrap()));
        command.args(["--auto-servernum", "/usr/bin/retext", "trip.md"]).env("QTWEBENGINE_REMOTE_DEBUGGING", &address);
        command.env("QTWEBENGINE_CHROMIUM_FLAGS", format!("--disable-gpu {}", root_flag().unwrap_or_default()));
        command.envs(["HOME", "TMPDIR", "XDG_RUNTIME_DIR"].map(|name| (name, project.root())));
        command.env("XDG_CONFIG_HOME", project.path("config")).env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        let mut app = Process::spawn_collecting(command).expect("`scripts/servers retext` installs ReText");
        wait_until("ReText shows the preview", || {
            assert!(app.try_wait().is_none(), "{}", app.last_words(20));
            let pages = uiproof_support::http::get(&format!("http://{address}/json/list"), secs(10));
            pages.is_ok_and(|(_, pages)| String::from_utf8_lossy(&pages).contains(r#""title": "trip""#))
        });
        (app, address)
    }

    #[test]
    #[ignore = "needs ReText; scripts/thorough runs it"]
    fn an_editors_preview_is_driven_and_left_running() {
        let mut project = Project::new("[apps.editor.web]\nattached = true\n[timeouts]\naction = \"60s\"\n");
        let (mut app, address) = retext(&project);
        project.set("UIPROOF_ATTACH", address);
        let play = |lines: &str| {
            project.write("steps.ad", format!("open\nensure visible 'role=heading label=\"Trip to Lisbon\"'\n{lines}"));
            Ran::of(project.command("replay steps.ad"))
        };
        play(
            "click 'text=Budget'
            ensure visible 'text=\"400 euros\"'
            fill 'label=Traveller' Ada
            check 'label=Booked'
            ensure value 'label=Traveller' Ada
            ensure checked 'label=Booked'",
        )
        .ended(0);
        // Each session begins with the page loaded again, so the budget is folded away.
        play("ensure visible 'text=\"400 euros\"'").is(1, &["CHECK_FAILED"]);
        // The editor itself takes this link, and opens the file in a tab with a new view.
        play(
            "click 'role=link label=\"packing list\"'
            switch-window packing
            ensure visible 'role=heading label=Packing'
            ensure count 'role=listitem' 2",
        )
        .ended(0);
        assert!(app.try_wait().is_none());
    }

    /// Most of these lean on what this Chromium lacks, and `older.js` makes up for.
    const CASES: [&str; 10] = [
        "behind-modal",
        "gone-behind-modal",
        "hidden-words",
        "other-origin-frame",
        "overlay",
        "page-error",
        "rollback",
        "shadow-open",
        "styled-checkbox",
        "unseen-opacity",
    ];

    #[test]
    #[ignore = "needs ReText; scripts/thorough runs it"]
    fn an_older_chromium_gives_the_gauntlets_verdicts() {
        if is_inner() {
            let mut runs = uiproof_tests_web::runs();
            runs.retain(|run| CASES.contains(&run.case.as_str()));
            assert!(runs.len() > CASES.len());
            let wrong = runs.iter().filter_map(|run| run.check(Some("attached"), "Qt WebEngine", false).err());
            return assert_eq!(Vec::from_iter(wrong), [""; 0]);
        }
        let project = Project::new("");
        let (_app, address) = retext(&project);
        run_again_with(&[("UIPROOF_ATTACH", address)]);
    }
}
