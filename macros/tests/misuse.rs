//! Each misuse of the macros or the types is a compile error that names the fix.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
