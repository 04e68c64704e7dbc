//! Telling an element that has no children from one whose app did not answer. xa11y gives an empty list for both.

use std::time::Duration;

/// Both systems wait longer than this for an app before they give up, and an app that answers takes far less.
const NO_ANSWER_AFTER: Duration = Duration::from_secs(1);

/// An element's children, or why they are not known. `list` also says how long it took. `may_hold` is false for a role
/// that seldom has any. For the others an empty list must come twice, as an app that is busy may refuse one call.
pub(super) fn children<T>(
    may_hold: bool,
    mut list: impl FnMut() -> (Result<Vec<T>, String>, Duration),
) -> Result<Vec<T>, String> {
    for _ in 0..=u8::from(may_hold) {
        match list() {
            (Ok(found), took) if found.is_empty() && took >= NO_ANSWER_AFTER => {
                return Err("the app gave no answer".into());
            }
            (Ok(found), _) if found.is_empty() => {}
            (found, _) => return found,
        }
    }
    Ok(Vec::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_list_counts_only_if_it_came_promptly_and_again() {
        let listed = |may_hold, answers: &[(&[u8], u64)]| {
            let mut answers = answers.iter().map(|(found, took)| (Ok(found.to_vec()), Duration::from_millis(*took)));
            children(may_hold, || answers.next().unwrap())
        };
        assert_eq!(listed(true, &[(&[7], 3000)]), Ok(vec![7]));
        assert_eq!(listed(true, &[(&[], 5), (&[7], 5)]), Ok(vec![7]));
        assert_eq!(listed(true, &[(&[], 5), (&[], 5)]), Ok(vec![]));
        assert_eq!(listed(false, &[(&[], 5)]), Ok(vec![]));
        assert!(listed(false, &[(&[], 2000)]).is_err() && listed(true, &[(&[], 5), (&[], 6000)]).is_err());
    }
}
