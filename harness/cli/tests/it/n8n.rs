//! The example workflow, imported into the real n8n and run against `uiproof serve`.
#![cfg(target_os = "linux")]

mod thorough {
    use serde_json::{Value, json};
    use uiproof_support::free_port;
    use uiproof_test_support::{Project, Ran, repository};

    use crate::kit::CliProject;
    use crate::servers::{Database, PASSWORD};

    const WORKFLOW: &str = include_str!("../../../../examples/n8n/workflow.json");

    /// What would make n8n call its makers.
    const TURNED_OFF: [&str; 7] = [
        "N8N_DIAGNOSTICS_ENABLED",
        "N8N_VERSION_NOTIFICATIONS_ENABLED",
        "N8N_TEMPLATES_ENABLED",
        "N8N_PERSONALIZATION_ENABLED",
        "N8N_DYNAMIC_BANNERS_ENABLED",
        "N8N_COMMUNITY_PACKAGES_ENABLED",
        "N8N_LICENSE_AUTO_RENEW_ENABLED",
    ];

    /// Runs a command of n8n, which keeps its own data in `database`.
    fn n8n(project: &Project, database: &Database, arguments: &[&str]) -> Ran {
        let tools = repository().join("target/tools/n8n");
        assert!(tools.join("node_modules/n8n").exists(), "`scripts/servers n8n` installs n8n");
        let mut command = project.program(tools.join("node/bin/node"));
        command.arg(tools.join("node_modules/n8n/bin/n8n")).args(arguments).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", tools.join("node/bin").display())).env("HOME", project.root());
        command.envs(TURNED_OFF.map(|name| (name, "false"))).env("N8N_DISABLED_MODULES", "mcp-registry");
        command.env("DB_TYPE", "postgresdb").env("DB_POSTGRESDB_HOST", "127.0.0.1");
        command.env("DB_POSTGRESDB_PORT", database.port.to_string()).env("DB_POSTGRESDB_DATABASE", "n8n");
        command.env("DB_POSTGRESDB_USER", "team").env("DB_POSTGRESDB_PASSWORD", PASSWORD);
        command.env("N8N_RUNNERS_BROKER_PORT", free_port().unwrap().to_string());
        Ran::of(command)
    }

    #[test]
    #[ignore = "needs n8n and Postgres; scripts/thorough runs it"]
    fn the_workflow_takes_the_branch_of_each_verdict() {
        let (database, project) = (Database::start(), Project::web());
        database.ask("CREATE DATABASE n8n OWNER team");
        project.write("site/login/index.html", "");
        let (_server, port, token) = project.serve();
        project.write("workflow.json", WORKFLOW.replace("127.0.0.1:7411", &format!("127.0.0.1:{port}")));
        let credential =
            json!([{ "id": "uiproof", "name": "uiproof", "type": "httpBearerAuth", "data": { "token": token } }]);
        project.write("credentials.json", credential.to_string());
        n8n(&project, &database, &["import:credentials", "--input=credentials.json"]).is(0, &["imported 1"]);
        n8n(&project, &database, &["import:workflow", "--input=workflow.json"]).is(0, &["imported 1"]);

        let button = "<button onclick='this.nextSibling.hidden = false'>Sign in</button>";
        let alert = "<p role=alert hidden>Enter your password</p>";
        for (page, branch, cause) in [
            (format!("{button}{alert}"), "Passed", ""),
            (format!("{button}<p hidden>Welcome</p>"), "Failed", "no match"),
            // The check holds, but the action was not carried out.
            (format!("{button}{button}<p role=alert>Closed</p>"), "Inconclusive", "2 "),
        ] {
            project.write("site/login/index.html", page);
            let ran = n8n(&project, &database, &["execute", "--id=uiproofCheck", "--rawOutput"]).is(0, &["runData"]);
            assert!(!ran.text().contains(&token));
            let start = ran.out.find("{\n").unwrap();
            let result: Value =
                serde_json::Deserializer::from_str(&ran.out[start..]).into_iter().next().unwrap().unwrap();
            let nodes = &result["data"]["resultData"]["runData"];
            let reached: Vec<_> =
                ["Passed", "Failed", "Inconclusive"].into_iter().filter(|it| nodes[it].is_array()).collect();
            assert_eq!(reached, [branch], "{nodes:#}");
            let item = &nodes[branch][0]["data"]["main"][0][0];
            assert!(item["json"]["cause"].as_str().unwrap().contains(cause), "{item}");
            let taken = &nodes["Take screenshot"][0]["data"]["main"][0][0]["json"]["artifacts"][0]["path"];
            let size = std::fs::metadata(taken.as_str().unwrap()).unwrap().len();
            let screenshot = &item["binary"]["screenshot"];
            assert_eq!((&screenshot["mimeType"], &screenshot["bytes"]), (&json!("image/png"), &json!(size)), "{item}");
        }
    }
}
