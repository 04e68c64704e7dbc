//! What must hold when things go wrong, run long or grow large. `scripts/thorough` runs these at full size.

mod faults;
mod fuzz;
mod limits;
mod processes;
mod soak;

use uiproof_test_support::Random;

/// A size from the environment, or the small one of an ordinary test run.
fn size(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |value| value.parse().expect("a whole number"))
}

/// One of the many independent generators of the seed in `ENDURE_SEED`.
fn random(stream: usize) -> Random {
    Random::new((size("ENDURE_SEED", 1) as u64) << 32 | stream as u64)
}
