//! Views of hand-built trees, the estimate of tokens beside the real tokenizer, and the text of an error.

mod views;

#[test]
fn an_error_of_several_lines_is_printed_as_indented_lines() {
    let error = uiproof_core::Error::new(uiproof_core::Code::CheckFailed, "another tree\n- heading\u{1b}");
    let text = uiproof_agent::Envelope::new("ensure").failed(&error).error_text().unwrap();
    assert!(text.starts_with("CHECK_FAILED: another tree\n  - heading") && !text.contains('\u{1b}'), "{text}");
}
