//! The words of English, apart from the rules that use them.

pub(super) mod calendar;
pub(super) mod labels;
pub(super) mod money;
pub(super) mod numbers;
pub(super) mod places;
pub(super) mod symbols;
pub(super) mod units;
