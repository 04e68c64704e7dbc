//! Builds an engine from an adapter, the recorder, the policy and the visual comparator.

use std::path::PathBuf;
use std::time::Duration;

use uiproof_core::{Adapter, Capability, DeviceInfo, Domains, Error, Launch, Outcome, Platform, Result};
use uiproof_engine::{Engine, Settings};
use uiproof_evidence::{PolicyEnforcer, Recording, Run};
use uiproof_support::Scratch;

use crate::choice::Choice;
use crate::debugging::{env_flag, slow_motion};
use crate::server::AppOutput;
use crate::settings::PageErrors;
use crate::{Config, Plan};

/// Where the evidence goes: `UIPROOF_EVIDENCE`, or else `uiproof` in Cargo's target folder.
pub fn evidence_root(config: &Config) -> PathBuf {
    let in_repository = config
        .root
        .ancestors()
        .scan(false, |past, folder| (!std::mem::replace(past, folder.join(".git").exists())).then_some(folder));
    let workspace =
        in_repository.into_iter().find(|folder| folder.join("Cargo.lock").is_file()).unwrap_or(&config.root);
    let target = std::env::var_os("CARGO_TARGET_DIR").filter(|path| !path.is_empty()).unwrap_or("target".into());
    uiproof_evidence::folder(&workspace.join(target))
}

/// Writes the report on the contracts that this process has run, if any, and gives the path of its page.
pub fn write_report(config: &Config) -> Result<Option<PathBuf>> {
    uiproof_evidence::current_batch(&evidence_root(config))
        .map(|batch| uiproof_evidence::report_batch(&batch))
        .transpose()
}

/// Journals a run that has no session, such as one that could not start.
pub fn unstarted(config: &Config, plan: &Plan, error: Error) -> Outcome {
    let (platform, name) = (plan.platform.unwrap_or_default(), plan.device.clone().unwrap_or_default());
    let device = DeviceInfo { platform, name, ..DeviceInfo::default() };
    let run = run(config, plan, plan.app.as_deref().unwrap_or_default(), device);
    let outcome = uiproof_evidence::unstarted(&evidence_root(config), &config.evidence, run, error);
    Outcome { source: plan.source.clone(), ..outcome }
}

fn run(config: &Config, plan: &Plan, app: &str, device: DeviceInfo) -> Run {
    Run {
        name: plan.name.clone(),
        suite: plan.suite.clone(),
        doc: plan.description.clone(),
        source: plan.source.clone(),
        app: app.to_owned(),
        device,
        root: config.root.clone(),
        agent: plan.agent,
        every_screen: plan.runs_alone || env_flag("UIPROOF_SLOW") || env_flag("UIPROOF_PAUSE"),
    }
}

/// Where the browser may go. An address that is not in the config never widens that.
pub(crate) fn domains(config: &Config, plan: &Plan, choice: &Choice, base_url: Option<&str>) -> Option<Domains> {
    let sites = config.apps.values().filter_map(|apps| apps.get(&Platform::Web)?.site.as_ref());
    let written = sites.filter_map(|site| site.url.as_deref()).filter(|url| !url.contains("{port}"));
    let urls: Vec<String> = written.chain(base_url.filter(|_| choice.configured)).map(str::to_owned).collect();
    config.policy.domains(plan.agent, &urls)
}

/// The engine, and the folder that takes the evidence of a run that is to leave none.
pub(crate) fn engine(
    config: &Config,
    plan: &Plan,
    choice: &Choice,
    launch: &Launch,
    adapter: Box<dyn Adapter>,
    output: Option<AppOutput>,
) -> Result<(Engine, Option<Scratch>)> {
    config.policy.admit_device(adapter.device())?;
    let is_blind = choice.platform == Platform::Web && !adapter.device().capabilities.contains(&Capability::PageErrors);
    if config.page_errors == PageErrors::Fail && is_blind {
        return Err(Error::unsupported("observing uncaught errors, as `page_errors = \"fail\"` asks")
            .hint("use Chromium or Firefox, or give this browser a config without it"));
    }
    let scratch = plan.mutant.then(Scratch::new).transpose()?;
    let folder = scratch.as_ref().map_or_else(|| evidence_root(config), |scratch| scratch.path().to_owned());
    let evidence = if plan.mutant { uiproof_evidence::Config::scratch() } else { config.evidence.clone() };
    let run = run(config, plan, &choice.name, adapter.device().clone());
    let mut recording = Recording::start(&folder, &evidence, &config.policy, run)?;
    if let Some(output) = output {
        recording = recording.with_app_output(move || output.lines().join("\n"));
    }
    let enforcer = PolicyEnforcer::new(&config.policy, launch.domains.clone(), &recording);
    // One snapshot of a phone's screen can take seconds.
    let usual = Duration::from_secs(if matches!(choice.platform, Platform::Android | Platform::Ios) { 20 } else { 5 });
    let settings = Settings {
        check_time: config.timeouts.check.unwrap_or(usual),
        action_time: config.timeouts.action.unwrap_or(usual),
        load_time: config.timeouts.load,
        page_errors_fail: config.page_errors == PageErrors::Fail,
        root: config.root.clone(),
        slow_motion: if plan.agent || plan.mutant { Duration::ZERO } else { slow_motion()? },
        skip_action: plan.skip_action,
        read_whole: false,
    };
    let engine = Engine::new(adapter, settings).with_recorder(Box::new(recording)).with_policy(Box::new(enforcer));
    Ok((engine.with_comparator(Box::new(uiproof_visual::Baselines::new(&config.root))), scratch))
}
