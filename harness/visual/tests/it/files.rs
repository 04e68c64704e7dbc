//! Comparing two files: formats, bad input, and the line between noise and change.

use std::path::{Path, PathBuf};

use uiproof_core::{Code, Result};
use uiproof_visual::{Options, compare_files, summary};

use crate::project::*;

/// One small picture in many encodings, written by ImageMagick.
fn pictures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/pictures")
}

fn compare(expected: &[u8], actual: &[u8]) -> Result<String> {
    let project = Project::new();
    let (expected, actual) = (project.write("expected.png", expected), project.write("actual.png", actual));
    Ok(summary(&compare_files(&expected, &actual, &Options::default())?))
}

#[test]
fn every_encoding_is_read_as_the_same_picture() {
    let plain = Scene::new(48, 32, 1, WHITE).paint([8, 8, 16, 16], [128, 128, 128, 255]);
    let same = plain.clone().paint([32, 8, 8, 8], [0, 0, 0, 255]);
    let names = names_in(&pictures());
    assert_eq!(names.len(), 11);
    for name in names {
        let file = std::fs::read(pictures().join(&name)).unwrap();
        assert_eq!(compare(&file, &same.png()).unwrap(), "", "{name}");
        assert_ne!(compare(&file, &plain.png()).unwrap(), "", "{name}");
    }
}

#[test]
fn a_file_that_is_no_picture_says_what_it_is_even_beside_its_copy() {
    let (png, jpeg) = (Scene::blank().png(), std::fs::read(pictures().join("baseline.jpg")).unwrap());
    let mut flipped = sign_in(BUTTON, BLUE).png();
    flipped[120] ^= 0x10;
    for (file, wanted) in [
        (&b""[..], "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer"),
        (b"<svg/>", "holds SVG"),
        (b"GIF89a", "is not a PNG or JPEG"),
        (&png[..png.len() / 2], "corrupt or cut-off PNG"),
        (&flipped, "corrupt or cut-off PNG"),
        (&jpeg[..jpeg.len() - 20], "corrupt or cut-off JPEG"),
    ] {
        for other in [file, &png] {
            let error = compare(file, other).unwrap_err();
            assert!(error.message.contains("expected.png") && error.message.contains(wanted), "{error}");
        }
    }
}

#[test]
fn a_picture_past_the_limit_is_refused_by_its_header() {
    let mut header = Vec::new();
    let writer = png::Encoder::new(&mut header, 20_000, 20_000).write_header();
    writer.unwrap().write_chunk(png::chunk::IDAT, b"no pixels").unwrap();
    let error = compare(&header, &Scene::blank().png()).unwrap_err();
    assert!(error.code == Code::LimitExceeded && error.message.contains("20000×20000"), "{error}");
}

#[test]
fn damaged_files_never_panic() {
    let mut seed = 0x2545_f491_4f6c_dd1d_u64;
    for name in names_in(&pictures()) {
        let file = std::fs::read(pictures().join(&name)).unwrap();
        for _ in 0..20 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let mut damaged = file.clone();
            damaged[(seed >> 33) as usize % file.len()] ^= 1 << (seed >> 20 & 3);
            if let Err(error) = compare(&damaged, &file) {
                assert!(matches!(error.code, Code::InvalidConfig | Code::LimitExceeded), "{name}: {error}");
            }
        }
    }
}

/// A disc, drawn with `samples`² samples to the pixel.
fn disc(samples: usize, centre: f64) -> Vec<u8> {
    let mut scene = Scene::new(64, 64, 1, WHITE);
    for (x, y) in (0..64 * 64).map(|at| (at % 64, at / 64)) {
        let along = |pixel: usize, sample: usize| pixel as f64 + (sample as f64 + 0.5) / samples as f64;
        let outside = |at: &usize| (along(x, at % samples) - centre).hypot(along(y, at / samples) - 32.0) > 20.0;
        let level = ((0..samples * samples).filter(outside).count() * 255 / (samples * samples)) as u8;
        scene = scene.paint([x, y, 1, 1], [level, level, level, 255]);
    }
    scene.png()
}

#[test]
fn anti_aliasing_is_forgiven_and_a_move_of_one_pixel_is_not() {
    assert_eq!(compare(&disc(8, 32.0), &disc(1, 32.0)).unwrap(), "");
    assert_eq!(compare(&disc(8, 32.0), &disc(3, 32.2)).unwrap(), "");
    assert!(compare(&disc(8, 32.0), &disc(8, 33.0)).unwrap().ends_with("is 1 px further right"));
}

#[test]
fn a_border_between_two_colours_is_not_anti_aliasing() {
    let bordered =
        |shade| Scene::blank().paint([19, 19, 62, 42], [shade, shade, shade, 255]).paint([20, 20, 60, 40], GREY);
    assert!(compare(&bordered(140).png(), &bordered(170).png()).unwrap().ends_with("from #8c8c8c to #aaaaaa"));
}

#[test]
fn alpha_counts_and_what_it_hides_does_not() {
    let filled = |colour| Scene::new(20, 20, 1, colour).png();
    assert_eq!(compare(&filled([255, 0, 0, 0]), &filled([0, 0, 255, 0])).unwrap(), "");
    assert_ne!(compare(&filled([255, 255, 255, 0]), &filled(WHITE)).unwrap(), "");
}

#[test]
fn pictures_of_any_size_can_be_compared() {
    let (project, sizes) = (Project::new(), [(1, 1), (1, 40), (40, 1), (9, 17), (130, 70)]);
    for (at, (width, height)) in sizes.into_iter().enumerate() {
        project.write(&format!("{at}.png"), Scene::new(width, height, 1, CLEAR).paint([0, 0, 1, 1], BLUE).png());
    }
    for (a, b, design) in (0..50).map(|at| (at % 5, at / 5 % 5, at >= 25)) {
        let options = Options { design, diff: Some(project.root().join("diff.png")), ..Options::default() };
        let [expected, actual] = [a, b].map(|at| project.root().join(format!("{at}.png")));
        let differences = compare_files(&expected, &actual, &options).unwrap();
        assert!(design && a != b || differences.is_empty() == (a == b), "{a} and {b}");
    }
}
