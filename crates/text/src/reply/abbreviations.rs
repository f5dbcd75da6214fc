//! Words whose full stop need not end a sentence.

use crate::lexicon::Words;

/// Always lead into another word.
const LEADING: Words = Words(
    "mr mrs mx messrs prof mt rev fr sgt capt lt cmdr adm gov pres supt vs e.g i.e cf viz \
     mme mlle sra srta dra hrn bzw z.b d.h vgl sog ggf",
);

/// Titles when capitalised, and ordinary words or units otherwise.
const TITLES: Words = Words("ms gen col sen rep hon maj");

/// May also be the last word of a sentence.
const TRAILING: Words = Words(
    "dr st jr sr co corp inc ltd bros etc al approx dept univ assn ave blvd rd hwy ft lb lbs oz \
     tsp tbsp qt pt sq mi hr hrs mins yr yrs govt misc esp incl feb apr aug sep sept oct nov dec \
     tue tues thu thur thurs fri usw evtl inkl str",
);

/// Abbreviations only when a number follows.
const BEFORE_NUMBERS: Words = Words(
    "no nos nr n° nº pp fig figs vol ch chap sec art apt ste ext tel est ca op min max \
     jan mar jun jul",
);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Abbreviation {
    Leading,
    Trailing,
    BeforeNumber,
}

/// Classifies `stem`, a word without its final full stop.
pub(super) fn abbreviation(stem: &str) -> Option<Abbreviation> {
    let stem = stem.trim_start_matches(|c: char| !c.is_alphanumeric());
    if LEADING.has(stem) || (TITLES.has(stem) && stem.starts_with(char::is_uppercase)) {
        Some(Abbreviation::Leading)
    } else if TRAILING.has(stem) || is_initials(stem) {
        Some(Abbreviation::Trailing)
    } else {
        BEFORE_NUMBERS.has(stem).then_some(Abbreviation::BeforeNumber)
    }
}

/// "E", "U.S", "a.m", "5p.m" or "Ph.D".
fn is_initials(stem: &str) -> bool {
    let dotted = stem.contains('.');
    let stem = if dotted {
        stem.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':')
    } else {
        stem
    };
    let longest = if dotted { 2 } else { 1 };
    stem.split('.').all(|part| {
        (1..=longest).contains(&part.chars().count())
            && part.chars().all(|c| c.is_lowercase() || c.is_uppercase())
    })
}
