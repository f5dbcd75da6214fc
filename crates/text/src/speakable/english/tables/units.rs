//! Units of measure.

use crate::lexicon::Words;

/// Its symbols, separated by spaces, then its singular and plural.
pub type Unit = (&'static str, &'static str, &'static str);

/// Letters that are more often something else after a number, such as "A", "K" and "M", are left out.
pub const UNITS: &[Unit] = &[
    ("km KM Km kms", "kilometer", "kilometers"),
    ("m", "meter", "meters"),
    ("cm CM", "centimeter", "centimeters"),
    ("mm", "millimeter", "millimeters"),
    ("µm μm", "micrometer", "micrometers"),
    ("nm", "nanometer", "nanometers"),
    ("mi", "mile", "miles"),
    ("yd yds", "yard", "yards"),
    ("ft", "foot", "feet"),
    ("in", "inch", "inches"),
    ("ha", "hectare", "hectares"),
    ("sqft", "square foot", "square feet"),
    ("kg KG Kg kgs", "kilogram", "kilograms"),
    ("g", "gram", "grams"),
    ("mg", "milligram", "milligrams"),
    ("µg μg mcg", "microgram", "micrograms"),
    ("lb lbs Lbs LB LBS", "pound", "pounds"),
    ("oz OZ", "ounce", "ounces"),
    ("L l", "liter", "liters"),
    ("ml mL", "milliliter", "milliliters"),
    ("cl cL", "centiliter", "centiliters"),
    ("dl dL", "deciliter", "deciliters"),
    ("cc", "cubic centimeter", "cubic centimeters"),
    ("floz", "fluid ounce", "fluid ounces"),
    ("gal", "gallon", "gallons"),
    ("qt", "quart", "quarts"),
    ("tsp", "teaspoon", "teaspoons"),
    ("tbsp Tbsp", "tablespoon", "tablespoons"),
    ("h hr hrs", "hour", "hours"),
    ("min mins", "minute", "minutes"),
    ("s sec secs", "second", "seconds"),
    ("ms", "millisecond", "milliseconds"),
    ("µs μs", "microsecond", "microseconds"),
    ("ns", "nanosecond", "nanoseconds"),
    ("yr yrs", "year", "years"),
    ("wk wks", "week", "weeks"),
    ("mph MPH", "mile per hour", "miles per hour"),
    ("kph kmh kmph KPH", "kilometer per hour", "kilometers per hour"),
    ("mpg MPG", "mile per gallon", "miles per gallon"),
    ("rpm RPM", "revolution per minute", "revolutions per minute"),
    ("bpm BPM", "beat per minute", "beats per minute"),
    ("fps", "frame per second", "frames per second"),
    ("ppm", "part per million", "parts per million"),
    ("Hz hz", "hertz", "hertz"),
    ("kHz khz", "kilohertz", "kilohertz"),
    ("MHz mhz", "megahertz", "megahertz"),
    ("GHz ghz", "gigahertz", "gigahertz"),
    ("dB", "decibel", "decibels"),
    ("V", "volt", "volts"),
    ("mV", "millivolt", "millivolts"),
    ("kV", "kilovolt", "kilovolts"),
    ("mA", "milliamp", "milliamps"),
    ("mAh", "milliamp hour", "milliamp hours"),
    ("Ω", "ohm", "ohms"),
    ("W", "watt", "watts"),
    ("mW", "milliwatt", "milliwatts"),
    ("kW kw", "kilowatt", "kilowatts"),
    ("MW", "megawatt", "megawatts"),
    ("GW", "gigawatt", "gigawatts"),
    ("Wh", "watt hour", "watt hours"),
    ("kWh kwh", "kilowatt hour", "kilowatt hours"),
    ("MWh", "megawatt hour", "megawatt hours"),
    ("hp", "horsepower", "horsepower"),
    ("kJ", "kilojoule", "kilojoules"),
    ("cal", "calorie", "calories"),
    ("kcal", "kilocalorie", "kilocalories"),
    ("Pa", "pascal", "pascals"),
    ("hPa", "hectopascal", "hectopascals"),
    ("kPa", "kilopascal", "kilopascals"),
    ("atm", "atmosphere", "atmospheres"),
    ("psi", "pound per square inch", "pounds per square inch"),
    ("mmHg", "millimeter of mercury", "millimeters of mercury"),
    ("mol", "mole", "moles"),
    ("mmol", "millimole", "millimoles"),
    ("KB kB Kb kb", "kilobyte", "kilobytes"),
    ("MB mb", "megabyte", "megabytes"),
    ("GB gb", "gigabyte", "gigabytes"),
    ("TB tb", "terabyte", "terabytes"),
    ("Mb", "megabit", "megabits"),
    ("Gb", "gigabit", "gigabits"),
    ("kbps Kbps", "kilobit per second", "kilobits per second"),
    ("Mbps mbps", "megabit per second", "megabits per second"),
    ("Gbps gbps", "gigabit per second", "gigabits per second"),
    ("px", "pixel", "pixels"),
    ("MP", "megapixel", "megapixels"),
];

/// Units that are not words, with one symbol each. Longest first.
pub const SIGNS: &[Unit] = &[
    ("%", "percent", "percent"),
    ("°C", "degree Celsius", "degrees Celsius"),
    ("° C", "degree Celsius", "degrees Celsius"),
    ("ºC", "degree Celsius", "degrees Celsius"),
    ("℃", "degree Celsius", "degrees Celsius"),
    ("°F", "degree Fahrenheit", "degrees Fahrenheit"),
    ("° F", "degree Fahrenheit", "degrees Fahrenheit"),
    ("ºF", "degree Fahrenheit", "degrees Fahrenheit"),
    ("℉", "degree Fahrenheit", "degrees Fahrenheit"),
    ("°", "degree", "degrees"),
    ("º", "degree", "degrees"),
    ("″", "inch", "inches"),
    ("′", "foot", "feet"),
];

/// These can be squared and cubed.
pub const LENGTHS: Words = Words("km m cm mm mi yd ft in");

/// These may be written with a dot.
pub const DOTTED: Words =
    Words("mi yd yds ft in lb lbs oz gal qt tsp tbsp hr hrs min mins sec secs yr yrs wk wks");

/// Short forms that are units only after a slash.
pub const PERIODS: &[(&str, &str)] = &[
    ("H", "hour"),
    ("d", "day"),
    ("mo", "month"),
    ("mth", "month"),
    ("y", "year"),
    ("ea", "item"),
];
