use riposte_text::{for_voice, speakable};

use crate::assert_read;

#[test]
fn a_last_abbreviation_loses_its_dot_but_a_voice_still_stops() {
    for (written, words) in [
        ("Come at 7:15 p.m.", "Come at seven fifteen PM"),
        ("It is 30 ft.", "It is thirty feet"),
        ("9 Pine Ave.\n", "nine Pine Avenue"),
        ("In 44 B.C.", "In forty-four BC"),
    ] {
        assert_eq!(speakable(written, "en"), words);
        assert_eq!(for_voice(written, "en").trim_end(), format!("{words}."));
    }
    // These dots are no abbreviation's, or are not last.
    for written in ["Come at 7 pm.", "It is 5 km.", "At 6 a.m. Bring tea.", "At 6 a.m..."] {
        assert_eq!(speakable(written, "en"), for_voice(written, "en"));
        assert!(speakable(written, "en").ends_with('.'));
    }
}

#[test]
fn counts_decimals_and_fractions() {
    assert_read(
        "en",
        "0, 17, 40 and 105 → zero, seventeen, forty and one hundred five
         7,040,019 → seven million forty thousand nineteen
         64000 or 64 000 → sixty-four thousand or sixty-four thousand
         Agent 007 → Agent zero zero seven
         4006381333 → four zero zero six three eight one three three three
         It fell to -8.25. → It fell to minus eight point two five.
         Just .75 of 6.2 billion → Just point seven five of six point two billion
         2/3 or 2 1/2 or 1¾ → two thirds or two and a half or one and three quarters
         4/5 stars, open 24/7 → four out of five stars, open twenty-four seven
         130/85 on a 16:9 screen → one hundred thirty over eighty-five on a sixteen to nine screen
         the 2nd, 12th and 90th → the second, twelfth and ninetieth
         B12, A4 and v3.11.2 → B twelve, A-four and v three point eleven point two
         1,000s of 2.1M → thousands of two point one million
         Ages 65+ → Ages sixty-five plus",
    );
}

#[test]
fn years_are_told_from_counts() {
    assert_read(
        "en",
        "In 1066, 1900 and 1907 → In ten sixty-six, nineteen hundred and nineteen oh seven
         the 2003 and 2016 elections → the two thousand three and twenty sixteen elections
         1250 soldiers → one thousand two hundred fifty soldiers
         2015 meters → two thousand fifteen meters
         the 1890s and '70s → the eighteen nineties and seventies
         1914–18, or 44 B.C. → nineteen fourteen to eighteen, or forty-four BC.
         25 times 50 is 1250. → twenty-five times fifty is one thousand two hundred fifty.",
    );
}

#[test]
fn ranges_scores_and_sums() {
    assert_read(
        "en",
        "Bake 20-25 minutes → Bake twenty to twenty-five minutes
         They won 3-1. → They won three-one.
         9 - 4 = 5 → nine minus four equals five
         10%–15% → ten percent to fifteen percent
         $5-10 million → five to ten million dollars
         a 4x4 on 3x5 m → a four by four on three by five meters",
    );
}

#[test]
fn money() {
    assert_read(
        "en",
        "$1, $3.05 or $0.99 → one dollar, three dollars and five cents or ninety-nine cents
         £2.01 and €1.5bn → two pounds and one penny and one point five billion euros
         €5,50 or $100+ → five euros and fifty cents or one hundred dollars plus
         -$40 → minus forty dollars
         a $20 bill → a twenty dollar bill
         $3.5 million dollars → three point five million dollars
         ₩1,500 or 12 EUR or 50¢ → one thousand five hundred won or twelve euros or fifty cents
         $9/mo or $4/person → nine dollars per month or four dollars per person
         $3.459 → three point four five nine dollars",
    );
}

#[test]
fn times() {
    assert_read(
        "en",
        "at 7:05 or 7:00 → at seven oh five or seven o'clock
         At 8:30 p.m. today → At eight thirty PM today
         Come at 6 a.m. Bring tea. → Come at six AM. Bring tea.
         Is it 6 a.m.? → Is it six AM?
         at 4 p.m. Friday → at four PM Friday
         9-5pm or 10:15am PST → nine to five PM or ten fifteen AM PST
         17:45 - 00:00 → seventeen forty-five to midnight
         2:03:01 → two hours three minutes and one second",
    );
}

#[test]
fn dates() {
    assert_read(
        "en",
        "March 3, 2024. → March third, twenty twenty-four.
         Dec. 24-26 → December twenty-fourth to twenty-sixth
         The 4th of July 1776 → The fourth of July seventeen seventy-six
         on 9 Nov. 1989 → on the ninth of November nineteen eighty-nine
         2025-02-28 → February twenty-eighth twenty twenty-five
         6/1/05 → June first oh five
         31/10/2021 → the thirty-first of October twenty twenty-one
         Mon-Fri, and Sat 10am → Monday to Friday, and Saturday ten AM
         Those 3 may help → Those three may help
         In March 20 people came → In March twenty people came
         In May 5% left → In May five percent left",
    );
}

#[test]
fn measures() {
    assert_read(
        "en",
        "1 km, 5km or 0.5 km → one kilometer, five kilometers or zero point five kilometers
         a 10 km run, a 5-lb bag → a ten kilometer run, a five pound bag
         -3°C to 72 °F → minus three degrees Celsius to seventy-two degrees Fahrenheit
         90 km/h → ninety kilometers per hour
         9.8 m/s² → nine point eight meters per second squared
         800 sq. ft. in all → eight hundred square feet in all
         1/2 tsp or 3/4 oz. → half a teaspoon or three quarters of an ounce.
         12 fl oz → twelve fluid ounces
         He is 6'2\". → He is six foot two.
         5 ft 10 in tall → five foot ten tall
         1 in 4 has 5G → one in four has five G
         2 L-shaped 3-in-1 desks → two L-shaped three-in-one desks",
    );
}

#[test]
fn telephone_numbers_and_codes() {
    assert_read(
        "en",
        "(415) 555-0132 → four one five, five five five, zero one three two
         555 123 4567 → five five five, one two three, four five six seven
         1-800-555-0199 → one, eight hundred, five five five, zero one nine nine
         +44 20 7946 0958 → plus four four, two zero, seven nine four six, zero nine five eight
         Call 555-0147 24 hours a day → Call five five five, zero one four seven twenty-four hours a day
         Call 911 or dial 112. → Call nine one one or dial one one two.
         Your code is 4821. → Your code is four eight two one.",
    );
}

#[test]
fn addresses_and_labels() {
    assert_read(
        "en",
        "221B Baker St. → two twenty-one B Baker Street.
         350 W 42nd St, Apt. 905 → three fifty West forty-second Street, Apartment nine oh five
         1600 Oak Ave NW → sixteen hundred Oak Avenue Northwest
         9 Pine Dr., Salem, OR → nine Pine Drive, Salem, Oregon
         Austin, TX 78701 → Austin, Texas seven eight seven zero one
         Room 214 → Room two fourteen
         Henry VIII and World War II → Henry the eighth and World War two",
    );
}

#[test]
fn numerals_spoken() {
    assert_read(
        "en",
        "Grade II listed → Grade two listed
         Chapter Ⅻ, part ⅳ → Chapter twelve, part four
         ⅩⅣ → fourteen
         Rocky IV and Super Bowl XLII → Rocky four and Super Bowl forty-two
         a category III storm, or type ii → a category three storm, or type two
         An IV drip in Size XL → An I-V drip in Size XL",
    );
}

#[test]
fn prose_is_left_alone() {
    assert_read(
        "en",
        "Dr. Lee may march on St. Mark's in May, I think - or (perhaps) not...
         OK, the U.S. and/or a well-known café's \"code\" is fine; call me & see!
         The part I liked: Henry V. Smith's e-mail, me@example.org. No. <b> $ %",
    );
}
