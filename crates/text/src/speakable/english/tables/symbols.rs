//! The signs of arithmetic.

/// Read the same wherever they stand.
pub const SIGNS: &[(&str, &str)] = &[
    ("×", "times"),
    ("÷", "divided by"),
    ("±", "plus or minus"),
    ("≤", "is at most"),
    ("≥", "is at least"),
    ("≠", "is not equal to"),
    ("√", "the square root of"),
];

/// Between two numbers.
pub const OPERATORS: &[(&str, &str)] = &[
    ("+", "plus"),
    ("-", "minus"),
    ("−", "minus"),
    ("×", "times"),
    ("*", "times"),
    ("x", "times"),
    ("÷", "divided by"),
    ("/", "divided by"),
    ("^", "to the power of"),
    ("=", "equals"),
    ("plus", "plus"),
    ("minus", "minus"),
    ("times", "times"),
    ("multiplied by", "multiplied by"),
    ("divided by", "divided by"),
];

/// Between a sum and its result.
pub const EQUALITIES: &[(&str, &str)] = &[("equals", "equals"), ("is", "is"), ("makes", "makes")];
