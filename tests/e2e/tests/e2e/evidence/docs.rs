//! The config in the manual is config that works.

use crate::in_process::InProcess;

#[test]
fn every_toml_example_is_accepted() {
    for page in [include_str!("../../../../../docs/evidence.md"), include_str!("../../../../../docs/policy.md")] {
        let examples: Vec<&str> = page.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!examples.is_empty());
        examples.into_iter().for_each(|config| drop(InProcess::new(config)));
    }
}
