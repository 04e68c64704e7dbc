//! Our parsers, on seeded mutations of sound input and on what `scripts/fuzz` has found. `tests/fuzz` says what must hold.

use std::panic::{AssertUnwindSafe, catch_unwind};

use uiproof_fuzz::{PARSERS, Parser, mutate};

use super::random;

const ROUNDS: usize = 500;

fn try_mutations(name: &str, parser: Parser) {
    let read = |input: &[u8]| {
        let is_accepted = catch_unwind(AssertUnwindSafe(|| (parser.read)(input)));
        is_accepted.unwrap_or_else(|_| panic!("{name}: {:?}", String::from_utf8_lossy(input)))
    };
    let mut pool: Vec<Vec<u8>> = parser.seeds.iter().map(|seed| seed.as_bytes().to_vec()).collect();
    let sound = pool.iter().filter(|seed| read(seed)).count();
    assert!(sound * 2 > pool.len(), "{name} accepts only {sound} of its {} seeds", pool.len());
    let (mut rng, mut accepted) = (random(0), 0);
    for _ in 0..ROUNDS {
        let mut input = rng.pick(&pool).clone();
        for _ in 0..=rng.below(3) {
            mutate(&mut input, rng.pick(&parser.seeds).as_bytes(), &mut rng);
        }
        // Accepted inputs are mutated further, so that the search leaves the seeds behind.
        if read(&input) {
            accepted += 1;
            pool.extend((input.len() < 20_000).then_some(input));
        }
    }
    assert!((10..ROUNDS).contains(&accepted), "{name} accepts {accepted} of {ROUNDS} inputs");
}

#[test]
fn no_mutation_breaks_a_parser() {
    std::thread::scope(|scope| {
        for (name, parser) in PARSERS {
            scope.spawn(move || try_mutations(name, parser()));
        }
    });
}
