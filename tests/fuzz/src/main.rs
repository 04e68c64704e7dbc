//! The libFuzzer target that `scripts/fuzz` runs.
//!
//! `FUZZ_CORPUS` is a folder that is named after a parser, and gets its seeds. Without it, the parsers are listed.
#![allow(unexpected_cfgs, reason = "`cargo fuzz` sets `fuzzing`")]
#![cfg_attr(fuzzing, no_main)]

#[cfg(not(fuzzing))]
fn main() {
    panic!("run this through scripts/fuzz");
}

#[cfg(fuzzing)]
mod target {
    use std::path::PathBuf;
    use std::sync::LazyLock;

    use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
    use uiproof_fuzz::{PARSERS, Parser, mutate};
    use uiproof_test_support::Random;

    static PARSER: LazyLock<Parser> = LazyLock::new(|| {
        let Some(corpus) = std::env::var_os("FUZZ_CORPUS").map(PathBuf::from) else {
            PARSERS.iter().for_each(|(name, _)| println!("{name}"));
            std::process::exit(0);
        };
        let parser = Parser::named(&corpus.file_name().unwrap().to_string_lossy());
        std::fs::create_dir_all(&corpus).unwrap();
        for (number, seed) in parser.seeds.iter().enumerate() {
            std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
        }
        parser
    });

    fuzz_target!(init: LazyLock::force(&PARSER), |input: &[u8]| {
        (PARSER.read)(input);
    });

    // Without a sanitizer, libFuzzer does not see which words a parser compares. Our mutations bring them from the seeds.
    fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
        let mut rng = Random::new(seed.into());
        if rng.below(2) == 0 {
            return fuzzer_mutate(data, size, max_size);
        }
        let mut input = data[..size].to_vec();
        mutate(&mut input, rng.pick(&PARSER.seeds).as_bytes(), &mut rng);
        input.truncate(max_size);
        data[..input.len()].copy_from_slice(&input);
        input.len()
    });
}
