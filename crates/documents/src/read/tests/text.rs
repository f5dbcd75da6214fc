use super::*;

const FAQ: &str = "question,answer\nIs there a café?,\"Yes, upstairs. It shuts at 4.\"\nCan I smoke?,Only in the yard.\n";

#[test]
fn tables_as_people_save_them_read_the_same() {
    let clean = table(FAQ);
    let expected = [
        "f#Is there a café? > Yes, upstairs. It shuts at 4.",
        "f#Can I smoke? > Only in the yard.",
    ];
    assert_eq!(lines(&clean), expected);
    let (cafe, yes) = ("Is there a café?", "Yes, upstairs. It shuts at 4.");
    let smoke = "Can I smoke?";
    let yard = "Only in the yard.";
    for saved in [
        format!("\u{FEFF}{}", FAQ.replace('\n', "\r\n")),
        FAQ.replace('\n', "\r"),
        FAQ.replace('é', "e\u{301}").replace("at 4", "at\u{A0}4"),
        format!("Question;Answer\n{cafe};{yes}\n{smoke};{yard}"),
        format!("sep=;\nQ;A\n{cafe};{yes}\n{smoke};{yard}\n"),
        format!("\"sep=:\"\n{cafe}:{yes}\n{smoke}:{yard}\n"),
        format!(
            "Questions and answers;;\nUpdated;May;\n;;\n\n{0}\n{cafe};{yes};\n;;\nRules;;\n{0}\n{smoke};{yard};\n",
            " Question ;ANSWER:;"
        ),
        format!(
            "Question ID\tAnswer text\tNotes\tQuestion text\n1\t{yes}\tcheck\t{cafe}\n2\t{yard}\t\t{smoke}\n"
        ),
        format!("번호,질문,답변\n1,{cafe},\"{yes}\"\n2,{smoke},{yard}\n"),
        format!("{cafe},\"{yes}\"\n{smoke},{yard}\n"),
        format!("{cafe};{yes}\n{smoke};{yard}\n"),
        format!("Our FAQ\n\n1;{yes};food;{cafe}\n2;{yard};rules;{smoke}\n"),
        format!("question,answer\n{cafe},{yes}\n{smoke},{yard},,\n"),
        format!("question, answer\n{cafe}, \"{yes}\"\n{smoke}, {yard}\n"),
        format!("question,answer\n{cafe},\"Yes, upstairs\n\nIt shuts\nat 4.\"\n{smoke},{yard}\n"),
    ] {
        assert_eq!(table(&saved), clean, "{saved}");
    }
    let excel = format!("\u{FEFF}Question\tAnswer\r\n{cafe}\t\"{yes}\"\r\n{smoke}\t{yard}\r\n");
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = excel.encode_utf16().flat_map(unit).collect();
        assert_eq!(Format::Delimited.read("f", &bytes), clean);
        assert_eq!(Format::Plain.read("f", &bytes), clean);
    }
}

#[test]
fn bad_rows_are_named_and_the_others_kept() {
    let long = "word ".repeat(300);
    let parsed = table(&format!("{FAQ}\nIs it free?,\n,Yes.\nWhy?,{long}\n"));
    assert_eq!(parsed.passages, table(FAQ).passages);
    assert_eq!(parsed.error, Some(FileError::Rows { count: 3, line: 5 }));

    let parsed = table(&format!("{FAQ}Is it free?,\"Yes\nWhy?,Because.\n"));
    assert_eq!(parsed.passages, table(FAQ).passages);
    assert_eq!(parsed.error, Some(FileError::OpenQuote(4)));
}

#[test]
fn what_cannot_be_read_has_a_cause() {
    for (bytes, cause) in [
        (&b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08"[..], FileError::NotText),
        (b"PK\x03\x04", FileError::Damaged),
        (b"{\\rtf1 Hello}", FileError::OldFormat),
        (b"question,answer\n", FileError::Empty),
        (b" \n", FileError::Empty),
    ] {
        assert_eq!(Format::Delimited.read("f", bytes), cause.into());
    }
}

#[test]
fn markdown_gives_what_a_reader_would_see() {
    let markdown = "---\ntitle: x\n---\n# Guide\n\n<!-- a > draft -->\n\n## Pool\n\n### Hours\n\n\
        The [pool](http://x) opens at **7 a.m.** daily. It is ~~not~~ heated.\nTowels are ![icon](i.png)free.\n\n\
        ```\ncode\n```\n\nPlease bring:\n\n- a cap\n- a lock\n\n## Prices\n\n\
        | Who | Price |\n|-|-|\n| Adult | $5 |\n| Child | $2 |\n\n\
        **Can I dive?**\nNo. The pool is shallow.\n\n## Rules\n\n- Do not run.\n  - Not even here.\n";
    let parsed = Format::Markdown.read("f", markdown.as_bytes());
    let expected = [
        "f#Hours > The pool opens at 7 a.m. daily. It is heated.",
        "f#Hours > Towels are free.",
        "f#Hours > Please bring: a cap, a lock.",
        "f#Prices > For Adult, the price is $5.",
        "f#Prices > For Child, the price is $2.",
        "f#Can I dive? > No. The pool is shallow.",
        "f#Rules > Do not run.",
        "f#Rules > Not even here.",
    ];
    assert_eq!(lines(&parsed), expected);
    assert_eq!(&*parsed.passages[0].topic, "Pool, Hours");
    assert!(parsed.passages[5].is_faq);
}

#[test]
fn plain_text_has_headings_lists_and_questions() {
    let text = "Hours\n=====\nMonday: 9 to 5\nTuesday: closed\n\nShop\n\n\
        The shop beside the main gate sells postcards and maps of the\nOld Town. We stock:\n* pens\n* ink\n\n\
        Q: Can I park\nA: Yes, behind the shop.\nQ: Is it free?\nA: No.\n";
    let expected = [
        "f#Hours > Monday: 9 to 5.",
        "f#Hours > Tuesday: closed.",
        "f#Shop > The shop beside the main gate sells postcards and maps of the Old Town.",
        "f#Shop > We stock: pens, ink.",
        "f#Can I park > Yes, behind the shop.",
        "f#Is it free? > No.",
    ];
    assert_eq!(lines(&Format::Plain.read("f", text.as_bytes())), expected);
}

#[test]
fn text_with_no_full_stops_is_cut_and_nothing_is_lost() {
    for piece in ["word ", "가", "a. "] {
        let parsed = Format::Plain.read("f", piece.repeat(3000).as_bytes());
        let texts = || parsed.passages.iter().map(|passage| &passage.text);
        assert!(texts().all(|text| text.len() <= 601));
        assert_eq!(texts().map(|text| text.matches(piece.trim()).count()).sum::<usize>(), 3000);
    }
}

#[test]
fn windows_encodings_read_as_utf8_does() {
    for (encoding, text) in [
        (encoding_rs::WINDOWS_1252, "Tea costs £2 and a scone £3."),
        (encoding_rs::WINDOWS_1252, "Join “Guest” – there’s no password."),
        (encoding_rs::WINDOWS_1252, "Der Eintritt kostet für Schüler 5 €."),
        (encoding_rs::WINDOWS_1252, "The café is upstairs."),
        (encoding_rs::WINDOWS_1250, "Muzeum jest otwarte w każdą środę."),
        (encoding_rs::WINDOWS_1251, "Музей открыт каждый день."),
        (encoding_rs::EUC_KR, "화장실은 1층에 있습니다."),
        (encoding_rs::SHIFT_JIS, "トイレは一階にあります。"),
        (encoding_rs::GBK, "洗手间在一楼的大厅旁边。"),
    ] {
        let parsed = Format::Plain.read("f", &encoding.encode(text).0);
        assert_eq!(lines(&parsed), [format!("f > {text}")]);
    }
}

#[test]
fn invisible_characters_change_nothing() {
    let clean = "## Where are the restrooms?\nUpstairs.\n";
    for odd in [
        clean.replace("## ", "##\u{A0}"),
        clean.replace("## ", "\u{200B}## "),
        clean.replace("stairs", "\0stairs"),
        format!("{clean}{}\u{1A}", "\0".repeat(500)),
    ] {
        let parsed = Format::Markdown.read("f", odd.as_bytes());
        assert_eq!(parsed, Format::Markdown.read("f", clean.as_bytes()), "{odd:?}");
        assert!(parsed.passages[0].is_faq);
    }
}

#[test]
fn a_heading_alone_is_never_a_passage() {
    let text = "Policy for 2026\n\nRooms\nThe hall seats 40.\nPrinting\nA page costs 15 cents.\n\n\
        Opening hours:\n\nMon-Thu: 9am - 8pm\n\nLost property:\n";
    let expected = [
        "f#Rooms > The hall seats 40.",
        "f#Printing > A page costs 15 cents.",
        "f#Printing > Opening hours: Mon-Thu: 9am - 8pm.",
    ];
    assert_eq!(lines(&Format::Plain.read("f", text.as_bytes())), expected);

    let markdown = "# Guide\n\n- [Pool](#pool)\n- [Gym](#gym)\n\n## Pool\n\nIs it heated?\n\n## Gym\n\nIt is free.";
    assert_eq!(lines(&Format::Markdown.read("f", markdown.as_bytes())), ["f#Gym > It is free."]);
}

#[test]
fn web_pages_give_what_a_reader_would_see() {
    let html = "<!doctype html><title>Home</title><style>p { color: red }</style>\
        <nav><p>Our menu.</nav><ul><li><a href=/shop>Shop</a></ul>\
        <script>if (a <b) write('<p>No.')</script><h1>Guide</h1><h2>Caf&eacute;</h2>\
        <p>Tea &amp; cake is <s>&pound;5</s>\n&pound;4. <!-- draft -->\
        <p hidden>Staff code 1234.<p>Write to <a href=mailto:a@b.c>a@b.c</a>.\
        <div style='display: none'><div>Old.</div>Older.</div>\
        <details><summary>Can I park?</summary>Yes, outside.</details>\
        <h2>Tours</h2><table><tr><th>Day<th>Time<th>Event\
        <tr><td rowspan=2>Monday<td>10:00<td>Roof tour<tr><td>14:00<td>Cellar tour</table>\
        <table><tr><td><h2>Shop</h2><p>It sells maps.<td><p>It shuts at 4.</table>";
    let expected = [
        "f#Café > Tea & cake is £4.",
        "f#Café > Write to a@b.c.",
        "f#Can I park? > Yes, outside.",
        "f#Tours > Roof tour is on Monday at 10:00.",
        "f#Tours > Cellar tour is on Monday at 14:00.",
        "f#Shop > It sells maps.",
        "f#Shop > It shuts at 4.",
    ];
    assert_eq!(lines(&Format::Html.read("f", html.as_bytes())), expected);

    let deep = format!("{}Still here.", "<div><table><tr><td>".repeat(500));
    assert_eq!(texts(&Format::Html.read("f", deep.as_bytes())), ["Still here."]);
}

#[test]
fn a_list_item_keeps_its_sentences_together() {
    let text = "- Wi-Fi: join Guest. No password is needed.\n- Water is free.\n";
    let parsed = Format::Markdown.read("f", text.as_bytes());
    assert_eq!(texts(&parsed), ["Wi-Fi: join Guest. No password is needed.", "Water is free."]);
}
