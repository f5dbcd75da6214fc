//! Currencies.

use crate::lexicon::Words;

pub struct Currency {
    /// Signs and codes, separated by spaces.
    pub signs: &'static str,
    pub one: &'static str,
    pub many: &'static str,
    /// The coin's singular and plural.
    pub hundredth: Option<(&'static str, &'static str)>,
}

const CENT: Option<(&str, &str)> = Some(("cent", "cents"));

#[rustfmt::skip]
pub const CURRENCIES: &[Currency] = &[
    Currency { signs: "$", one: "dollar", many: "dollars", hundredth: CENT },
    Currency { signs: "US$ USD", one: "US dollar", many: "US dollars", hundredth: CENT },
    Currency { signs: "C$ CA$ CAD", one: "Canadian dollar", many: "Canadian dollars", hundredth: CENT },
    Currency { signs: "A$ AU$ AUD", one: "Australian dollar", many: "Australian dollars", hundredth: CENT },
    Currency { signs: "NZ$ NZD", one: "New Zealand dollar", many: "New Zealand dollars", hundredth: CENT },
    Currency { signs: "HK$ HKD", one: "Hong Kong dollar", many: "Hong Kong dollars", hundredth: CENT },
    Currency { signs: "€ EUR", one: "euro", many: "euros", hundredth: CENT },
    Currency { signs: "£ GBP", one: "pound", many: "pounds", hundredth: Some(("penny", "pence")) },
    Currency { signs: "¥ JPY", one: "yen", many: "yen", hundredth: None },
    Currency { signs: "CNY RMB", one: "yuan", many: "yuan", hundredth: None },
    Currency { signs: "₩ KRW", one: "won", many: "won", hundredth: None },
    Currency { signs: "₹ INR", one: "rupee", many: "rupees", hundredth: None },
    Currency { signs: "₽", one: "ruble", many: "rubles", hundredth: None },
    Currency { signs: "CHF", one: "Swiss franc", many: "Swiss francs", hundredth: None },
    Currency { signs: "¢", one: "cent", many: "cents", hundredth: None },
];

pub const SHORT_SCALES: &[(Words, &str)] = &[
    (Words("k"), "thousand"),
    (Words("m mm mn mil"), "million"),
    (Words("b bn"), "billion"),
    (Words("t tn"), "trillion"),
];
