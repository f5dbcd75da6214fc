use super::*;

#[test]
fn rows_are_sentences() {
    for (rows, said) in [
        ("Ticket,Price\nChild aged 5 to 17,$6", "For Child aged 5 to 17, the price is $6."),
        ("Price (£),Item\n2.50,Tea", "For Tea, the price is £2.50."),
        ("Notes,Fee,Adoption\nIn pairs,$20,Rabbit", "For Rabbit, the fee is $20. In pairs."),
        ("Item;Price\nTea;2,50 €", "For Tea, the price is 2,50 €."),
        (
            "Bus,Destination,Fare\n21,Harbour,$2",
            "For Bus 21, the destination is Harbour and the fare is $2.",
        ),
        (
            "ID,Day,Time,Class,Room,Ages\n7,Tue,9:00-10:00,Yoga,Studio 1,6-12",
            "Yoga is on Tuesday from 9:00 to 10:00 in Studio 1 for ages 6 to 12.",
        ),
        (
            "Day,Opens,Closes\nMon-Fri,9 am,5 pm",
            "On Monday to Friday, it opens at 9 am and closes at 5 pm.",
        ),
        ("Ticket,Pool,Price\nBasic,No,$9", "For Basic, Pool: No and the price is $9."),
        ("Code,Meaning\nE04,Door open", "For Code E04, the meaning is Door open."),
        ("Service,Where\nStorage,Upstairs", "Storage is upstairs."),
        ("Service,Where\nFirst aid,Next to Gate B", "First aid is next to Gate B."),
        ("Service,Where\nFirst aid,Level 2", "First aid is on Level 2."),
        ("Day,Opens,Closes\nSun,Closed,Closed", "On Sunday, it is closed."),
        ("Day,Hours\nSat,10am - 4pm", "On Saturday, the hours are 10am to 4pm."),
        (
            "Tour,Duration (min),Notes\nRoof,45,Wear flat shoes",
            "For Roof, the duration is 45 min. Wear flat shoes.",
        ),
        (
            "Service,Description\nNotary,We witness signatures for free.",
            "Notary: We witness signatures for free.",
        ),
        ("Dish,Vegan?,Price\nSoup,Yes,$4", "For Soup, Vegan: Yes and the price is $4."),
        ("Pass,Adult,Child\nDay pass,$5,$2", "Day pass: Adult $5, Child $2."),
        (",Monday,Tuesday\n9:00,,Spin", "Tuesday, 9:00: Spin."),
        ("구분,요금\n어른,\"14,000원\"", "어른: 요금 14,000원."),
    ] {
        assert_eq!(texts(&table(rows)), [said], "{rows}");
    }
}

#[test]
fn each_sentence_of_a_wide_row_says_what_it_is_about() {
    let routes =
        table("Route,Destination,Stand,First,Last,Frequency\n3,Hospital,A,6:00,23:00,Hourly");
    assert_eq!(texts(&routes)[1], "For Route 3 (Hospital), the frequency is Hourly.");
    let routes = table("Route,Ramp,Stand,First,Last,Frequency\n3,No,A,6:00,23:00,Hourly");
    assert_eq!(texts(&routes)[1], "For Route 3, the frequency is Hourly.");
    let hours = table("Service,Saturday,Sunday and holidays\nCafe,8:00-17:00,9:00-15:00");
    assert_eq!(texts(&hours)[1], "Sunday and holidays, Cafe: 9:00 to 15:00.");
}

#[test]
fn a_table_with_no_header_loses_no_row() {
    assert_eq!(texts(&table("Tea,$2\nCake,$3")), ["Tea: $2.", "Cake: $3."]);
    assert_eq!(
        texts(&table("Mon,Closed\nTue,9:00-17:00")),
        ["Monday: Closed.", "Tuesday: 9:00 to 17:00."]
    );
    assert_eq!(
        texts(&table("Address,4 Mill Lane\nPhone,555 0100")),
        ["Address: 4 Mill Lane.", "Phone: 555 0100."]
    );
    assert_eq!(texts(&table("No dogs.\nNo bikes, please.\nNo drones.\nNo fires.")).len(), 4);
}

#[test]
fn a_sheet_may_have_titles_notes_and_several_tables() {
    let sheet = "Drinks,,\nItem,Price,\nTea,$2,\nItem,Price,\nMilk,Free,\n,,\nRoom hire,,\n\
        Space,Seats,Cost\nHall,40,$20\n,,\nPrices include tax.,,\n";
    let expected = [
        "f#Drinks > For Tea, the price is $2.",
        "f#Drinks > For Milk, the price is Free.",
        "f#Room hire > For Hall, Seats: 40 and the cost is $20.",
        "f#Room hire > Prices include tax.",
    ];
    assert_eq!(lines(&table(sheet)), expected);
    assert_eq!(Format::Plain.read("f", sheet.replace(',', "\t").as_bytes()), table(sheet));
}

#[test]
fn a_day_that_is_named_once_holds_for_the_rows_below() {
    let parsed = table("Day,Time,Class\nMonday,9:00,Yoga\n,18:00,Spin");
    assert_eq!(texts(&parsed), ["Yoga is on Monday at 9:00.", "Spin is on Monday at 18:00."]);
}
