//! Cities, countries, US states and named zones, from `data/places.tsv`.

use std::sync::LazyLock;

use jiff::tz::TimeZone;

use crate::template::Vocabulary;

static PLACES: LazyLock<Vec<Place>> = LazyLock::new(|| {
    let rows = include_str!("../data/places.tsv").lines().filter(|row| !row.starts_with('#'));
    rows.map(Place::parse).collect()
});

/// Every name of every place, in any language.
pub(crate) static NAMES: LazyLock<Vocabulary> = LazyLock::new(|| {
    let names = PLACES.iter().enumerate().flat_map(|(index, place)| {
        let names = [place.name, place.korean].into_iter().chain(place.others.split(','));
        names.map(move |name| (name, index))
    });
    Vocabulary::new(names)
});

#[derive(Debug)]
pub(crate) struct Place {
    zone: &'static str,
    /// The country or state that it is or is in, such as `FR` or `US-TX`. A named zone has none.
    code: &'static str,
    is_area: bool,
    name: &'static str,
    korean: &'static str,
    others: &'static str,
    /// For an area with several zones, the city whose zone is used.
    city: &'static str,
}

impl Place {
    fn parse(row: &'static str) -> Self {
        let mut columns = row.split('\t');
        let [zone, code, name, korean, others, city] =
            std::array::from_fn(|_| columns.next().unwrap_or_default());
        let is_area = code.starts_with('=');
        Self { zone, code: code.trim_start_matches('='), is_area, name, korean, others, city }
    }

    /// Every place with this name, the best known first.
    pub fn named(name: &str) -> impl Iterator<Item = &'static Self> {
        NAMES.meanings(name).map(|index| &PLACES[index])
    }

    pub fn zone(&self) -> Option<TimeZone> {
        TimeZone::get(self.zone).ok()
    }

    pub fn name(&self, language: &str) -> &'static str {
        let is_korean = language.split('-').next() == Some("ko");
        if is_korean && !self.korean.is_empty() { self.korean } else { self.name }
    }

    pub fn is_area(&self) -> bool {
        self.is_area
    }

    pub fn is_in(&self, area: &Self) -> bool {
        area.is_area && self.code.starts_with(area.code)
    }

    /// The city that stands for an area with several zones.
    pub fn city(&self) -> Option<&'static Self> {
        Self::named(self.city).find(|city| !city.is_area && city.is_in(self))
    }

    /// The state or country of a city that might be taken for its namesake in another zone.
    pub fn telling_area(&self) -> Option<&'static Self> {
        let is_best_known =
            Self::named(self.name).next().is_some_and(|first| std::ptr::eq(first, self));
        let is_rival = |other: &Self| {
            other.zone != self.zone && (!is_best_known || other.code.get(..2) == self.code.get(..2))
        };
        if self.is_area || !Self::named(self.name).any(is_rival) {
            return None;
        }
        PLACES.iter().find(|area| area.is_area && area.code == self.code)
    }
}
