//! Units of measure and the densities of ingredients. Language files name them by their keys.

use crate::evaluate::literal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Length,
    Mass,
    Volume,
    /// A volume whose size is not the same in the US as elsewhere.
    UsVolume,
    Area,
    Speed,
    Temperature,
    Time,
    /// Months and longer, which hold no fixed number of days.
    CalendarTime,
    Data,
    Energy,
    Power,
    Pressure,
}

impl Kind {
    /// Units of the same dimension can be converted.
    pub fn dimension(self) -> Self {
        match self {
            Self::UsVolume => Self::Volume,
            Self::CalendarTime => Self::Time,
            other => other,
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Unit {
    pub key: &'static str,
    /// As fend writes it.
    definition: &'static str,
    pub kind: Kind,
    /// The key of the unit to convert into when none is named.
    counterpart: &'static str,
}

macro_rules! units {
    ($($kind:ident { $($key:ident $definition:literal $counterpart:ident),* $(,)? })*) => {
        &[$($(Unit {
            key: stringify!($key),
            definition: $definition,
            kind: Kind::$kind,
            counterpart: stringify!($counterpart),
        },)*)*]
    };
}

/// fend's cups, pints, gallons and spoons are the US customary ones, its calorie is the small one,
/// and its year is the tropical one, so the calendar's is used instead.
pub(crate) const UNITS: &[Unit] = units! {
    Length {
        nanometer "nanometer" meter, micrometer "micrometer" millimeter, millimeter "millimeter" inch,
        centimeter "centimeter" inch, decimeter "decimeter" inch, meter "meter" foot,
        kilometer "kilometer" mile, inch "inch" centimeter, foot "foot" meter, yard "yard" meter,
        mile "mile" kilometer, nautical_mile "nautical_mile" kilometer, furlong "220 yard" meter,
        fathom "6 foot" meter, light_year "light_year" kilometer,
    }
    Mass {
        microgram "microgram" milligram, milligram "milligram" gram, gram "gram" ounce,
        kilogram "kilogram" pound, tonne "tonne" ton, ounce "ounce" gram, pound "pound" kilogram,
        stone "stone" kilogram, ton "short_ton" kilogram, long_ton "2240 pound" kilogram,
        kilo "kilogram" pound, troy_ounce "31.1034768 gram" gram,
    }
    Volume {
        milliliter "milliliter" fluid_ounce, centiliter "centiliter" fluid_ounce,
        deciliter "deciliter" cup, liter "liter" gallon, cubic_centimeter "centimeter^3" cubic_inch,
        cubic_meter "meter^3" cubic_foot, cubic_inch "inch^3" cubic_centimeter,
        cubic_foot "foot^3" liter, cubic_yard "yard^3" cubic_meter,
        imperial_pint "0.56826125 liter" milliliter, imperial_gallon "4.54609 liter" liter,
        metric_teaspoon "5 milliliter" milliliter, metric_tablespoon "15 milliliter" milliliter,
        metric_cup "250 milliliter" milliliter, korean_cup "200 milliliter" milliliter,
        butter_stick "cup/2" tablespoon,
    }
    UsVolume {
        teaspoon "teaspoon" milliliter, tablespoon "tablespoon" milliliter,
        fluid_ounce "fluid_ounce" milliliter, cup "cup" milliliter, pint "pint" milliliter,
        quart "quart" liter, gallon "gallon" liter,
    }
    Area {
        square_centimeter "centimeter^2" square_inch, square_meter "meter^2" square_foot,
        square_kilometer "kilometer^2" square_mile, square_inch "inch^2" square_centimeter,
        square_foot "foot^2" square_meter, square_yard "yard^2" square_meter,
        square_mile "mile^2" square_kilometer, acre "43560 foot^2" hectare, hectare "hectare" acre,
        pyeong "(400/121) meter^2" square_meter,
    }
    Speed {
        kilometer_per_hour "kilometer/hour" mile_per_hour, mile_per_hour "mile/hour" kilometer_per_hour,
        meter_per_second "meter/second" kilometer_per_hour, foot_per_second "foot/second" mile_per_hour,
        knot "knot" mile_per_hour,
    }
    Temperature {
        celsius "celsius" fahrenheit, fahrenheit "fahrenheit" celsius, kelvin "kelvin" celsius,
        degree "celsius" none,
    }
    Time {
        millisecond "millisecond" second, second "second" minute, minute "minute" hour,
        hour "hour" minute, day "day" hour, week "week" day, fortnight "fortnight" day,
    }
    CalendarTime {
        month "calendar_year/12" day, year "calendar_year" day, leap_year "366 day" day,
        decade "10 calendar_year" year, century "100 calendar_year" year,
        millennium "1000 calendar_year" year,
    }
    Data {
        bit "bit" byte, kilobit "kilobit" kilobyte, megabit "megabit" megabyte,
        gigabit "gigabit" megabyte, byte "byte" bit, kilobyte "kilobyte" byte,
        megabyte "megabyte" kilobyte, gigabyte "gigabyte" megabyte, terabyte "terabyte" gigabyte,
        petabyte "petabyte" terabyte, kibibyte "kibibyte" byte, mebibyte "mebibyte" megabyte,
        gibibyte "gibibyte" gigabyte, tebibyte "tebibyte" terabyte,
    }
    Energy {
        joule "joule" calorie, kilojoule "kilojoule" kilocalorie, megajoule "megajoule" kilowatt_hour,
        calorie "calorie" kilojoule, kilocalorie "kilocalorie" kilojoule, watt_hour "watt hour" joule,
        kilowatt_hour "kilowatt hour" megajoule, btu "btu" kilojoule,
    }
    Power { watt "watt" horsepower, kilowatt "kilowatt" horsepower, horsepower "horsepower" kilowatt }
    Pressure { kilopascal "kilopascal" psi, bar "bar" psi, psi "psi" bar, atmosphere "atmosphere" psi }
};

#[derive(Debug)]
pub(crate) struct Ingredient {
    pub key: &'static str,
    grams_per_cup: f64,
    /// An ounce of a liquid is a fluid ounce.
    pub is_liquid: bool,
}

pub(crate) const INGREDIENTS: &[Ingredient] = &[
    Ingredient { key: "water", grams_per_cup: 236.588, is_liquid: true },
    Ingredient { key: "milk", grams_per_cup: 244.0, is_liquid: true },
    Ingredient { key: "oil", grams_per_cup: 218.0, is_liquid: true },
    Ingredient { key: "honey", grams_per_cup: 340.0, is_liquid: false },
    Ingredient { key: "flour", grams_per_cup: 125.0, is_liquid: false },
    Ingredient { key: "sugar", grams_per_cup: 200.0, is_liquid: false },
    Ingredient { key: "brown_sugar", grams_per_cup: 220.0, is_liquid: false },
    Ingredient { key: "powdered_sugar", grams_per_cup: 120.0, is_liquid: false },
    Ingredient { key: "butter", grams_per_cup: 226.796, is_liquid: false },
    Ingredient { key: "rice", grams_per_cup: 185.0, is_liquid: false },
    Ingredient { key: "salt", grams_per_cup: 288.0, is_liquid: false },
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    pub amount: f64,
    pub unit: &'static Unit,
}

impl Unit {
    pub fn keyed(key: &str) -> Option<&'static Self> {
        UNITS.iter().find(|unit| unit.key == key)
    }

    pub fn counterpart(&self) -> Option<&'static Self> {
        Self::keyed(self.counterpart)
    }

    /// What a word with two meanings means next to `other`.
    pub fn beside(&'static self, other: &Self, ingredient: Option<&Ingredient>) -> &'static Self {
        let is_solid = ingredient.is_some_and(|ingredient| !ingredient.is_liquid);
        let key = match (self.key, other.key) {
            ("ounce", _) if other.kind.dimension() == Kind::Volume && !is_solid => "fluid_ounce",
            // Food labels pair these two.
            ("calorie", "kilojoule") => "kilocalorie",
            ("kilo", _) if other.kind == Kind::Length => "kilometer",
            ("kilo", _) => "kilogram",
            ("degree", "celsius") => "fahrenheit",
            ("degree", "fahrenheit") => "celsius",
            _ => return self,
        };
        Self::keyed(key).unwrap_or(self)
    }
}

impl Quantity {
    /// An expression for this in `unit`, or `None` if that measures something else.
    pub fn expression_in(self, unit: &Unit, ingredient: Option<&Ingredient>) -> Option<String> {
        let (amount, from, to) = (literal(self.amount), self.unit.definition, unit.definition);
        let density = ingredient.map(|of| format!("({} gram/cup)", of.grams_per_cup));
        let size = match (self.unit.kind.dimension(), unit.kind.dimension()) {
            (Kind::Temperature, Kind::Temperature) => {
                return Some(format!("{amount} {from} to {to}"));
            }
            (Kind::Volume, Kind::Mass) => format!("({from})*{}", density?),
            (Kind::Mass, Kind::Volume) => format!("({from})/{}", density?),
            (own, other) if own == other => format!("({from})"),
            _ => return None,
        };
        Some(format!("{amount}*{size}/({to}) to unitless"))
    }
}
