//! The ids of sessions, items, responses and events.

/// A fresh id such as `item_Zq3…`.
pub(crate) fn new_id(prefix: &str) -> String {
    let tail: String = std::iter::repeat_with(fastrand::alphanumeric).take(21).collect();
    format!("{prefix}_{tail}")
}
