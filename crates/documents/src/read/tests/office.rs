use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::limits::MAX_UNPACKED_BYTES;

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each link's id is its target.
fn links(links: &[(&str, &str)]) -> String {
    let link = |(kind, target): &(&str, &str)| {
        format!("<Relationship Id='{target}' Type='urn:x/{kind}' Target='{target}'/>")
    };
    format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
}

fn word(body: &str) -> Vec<u8> {
    let styles = "<styles><style styleId='Titel'><name val='Title'/></style>\
        <style styleId='U1'><name val='heading 1'/></style><style styleId='V1'><name val='toc 1'/></style>\
        <style styleId='Own'><name val='Own'/><basedOn val='U1'/></style></styles>";
    zipped(&[
        ("_rels/.rels", &links(&[("officeDocument", "word/document.xml")])),
        (
            "word/_rels/document.xml.rels",
            &links(&[("styles", "styles.xml"), ("footnotes", "notes.xml")]),
        ),
        (
            "word/document.xml",
            &format!("<w:document xmlns:w='urn:w'><w:body>{body}</w:body></w:document>"),
        ),
        ("word/styles.xml", styles),
        (
            "word/notes.xml",
            "<footnotes><footnote id='2'><p><r><t>members only</t></r></p></footnote></footnotes>",
        ),
    ])
}

fn paragraph(style: &str, text: &str) -> String {
    format!("<w:p><w:pPr><w:pStyle w:val='{style}'/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

/// Style 1 has the number format `code`, and style 2 is the viewer's short date.
fn excel(code: &str, sheet: &str) -> Vec<u8> {
    let workbook = "<workbook xmlns:r='urn:r'><sheets><sheet name='Sheet1' r:id='1.xml'/>\
        <sheet name='Wages' state='hidden' r:id='2.xml'/></sheets></workbook>";
    let styles = format!(
        "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='{code}'/></numFmts>\
         <cellXfs><xf/><xf numFmtId='164'/><xf numFmtId='14'/></cellXfs></styleSheet>"
    );
    let parts = [
        ("worksheet", "1.xml"),
        ("worksheet", "2.xml"),
        ("styles", "styles.xml"),
        ("sharedStrings", "/strings.xml"),
    ];
    zipped(&[
        ("_rels/.rels", &links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/_rels/workbook.xml.rels", &links(&parts)),
        ("xl/workbook.xml", workbook),
        ("xl/styles.xml", &styles),
        ("strings.xml", "<sst><si><r><t>To</t></r><r><t>ur</t></r><rPh><t>x</t></rPh></si></sst>"),
        ("xl/1.xml", &format!("<worksheet>{sheet}</worksheet>")),
        (
            "xl/2.xml",
            &format!("<worksheet><sheetData>{}</sheetData></worksheet>", row(&["Pay", "$9"])),
        ),
    ])
}

fn row(cells: &[&str]) -> String {
    let cells = cells.iter().map(|text| format!("<c t='inlineStr'><is><t>{text}</t></is></c>"));
    format!("<row>{}</row>", cells.collect::<String>())
}

fn open_document(manifest: &str, body: &str) -> Vec<u8> {
    let content = format!("<document-content><body>{body}</body></document-content>");
    zipped(&[("META-INF/manifest.xml", manifest), ("content.xml", &content)])
}

fn read(bytes: &[u8]) -> ParsedFile {
    Format::Office.read("f", bytes)
}

#[test]
fn word_reads_as_with_its_changes_accepted() {
    let cell = |properties: &str, text: &str| {
        format!("<w:tc><w:tcPr>{properties}</w:tcPr>{}</w:tc>", paragraph("", text))
    };
    let rows = [
        [cell("", "Day"), cell("", "Time"), cell("", "Class")],
        [cell("", "Monday"), cell("<w:vMerge w:val='restart'/>", "9:00"), cell("", "Yoga")],
        [cell("", "Friday"), cell("<w:vMerge/>", ""), cell("", "Spin")],
    ];
    let rows = rows.map(|cells| format!("<w:tr>{}</w:tr>", cells.concat())).concat();
    let body = [
        &paragraph("Titel", "Guide"),
        &paragraph("V1", "Pool 1"),
        &paragraph("Own", "Pool"),
        "<w:p><w:r><w:t>Entry is </w:t></w:r><w:del><w:r><w:delText>$5</w:delText></w:r></w:del>\
         <w:r><w:rPr><w:strike/></w:rPr><w:t>not </w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>x</w:t></w:r>\
         <w:ins><w:r><w:t>free</w:t><w:footnoteReference w:id='2'/><w:t>.</w:t></w:r></w:ins></w:p>",
        "<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Classes for all</w:t></w:r></w:p>",
        &format!("<w:tbl>{rows}</w:tbl>"),
        &paragraph("", "Lockers"),
        &paragraph("", "They take a coin."),
        &paragraph("", "Can I dive?"),
        &paragraph("", "No."),
    ];
    let parsed = read(&word(&body.concat()));
    let expected = [
        "f#Pool > Entry is free (members only).",
        "f#Classes for all > Yoga is on Monday at 9:00.",
        "f#Classes for all > Spin is on Friday at 9:00.",
        "f#Lockers > They take a coin.",
        "f#Can I dive? > No.",
    ];
    assert_eq!(lines(&parsed), expected);
    assert_eq!(&*parsed.passages[0].title, "Guide");
    assert_eq!(Format::Plain.read("f", &word(&body.concat())), parsed);
}

#[test]
fn excel_values_are_as_the_sheet_shows_them() {
    for (code, style, value, shown) in [
        ("h:mm AM/PM", 1, "0.4375", "10:30 AM"),
        ("hh:mm", 1, "0.70833333333333337", "17:00"),
        ("dddd d mmmm", 1, "46478", "Thursday 1 April"),
        ("\"$\"#,##0.00", 1, "1204.5", "$1,204.50"),
        ("#,##0.00\\ [$€-407]", 1, "3", "3.00 €"),
        ("_-[$£-809]* #,##0.00_-;\\-[$£-809]* #,##0.00_-", 1, "3", "£3.00"),
        ("0%", 1, "0.15", "15%"),
        ("00000", 1, "2134", "02134"),
        ("0", 0, "0.30000000000000004", "0.3"),
        ("0", 2, "46450", "March 4, 2027"),
    ] {
        let cells = format!("<c r='B3' t='s'><v>0</v></c><c s='{style}'><v>{value}</v></c>");
        let parsed =
            read(&excel(code, &format!("<sheetData><row r='3'>{cells}</row></sheetData>")));
        assert_eq!(lines(&parsed), [format!("f#f > Tour: {shown}.")]);
    }
}

#[test]
fn excel_merges_hold_and_hidden_cells_do_not() {
    let rows = [
        row(&["Ticket", "Price", "", "Margin"]),
        row(&["", "Adult", "Child", ""]),
        row(&["Day pass", "$5", "$2", "40%"]),
        row(&["Old pass", "$1", "$1", "10%"]).replace("<row>", "<row hidden='1'>"),
        "<row><c><f>1+1</f></c></row>".to_owned(),
    ];
    let sheet = format!(
        "<cols><col min='4' max='4' hidden='1'/></cols><sheetData>{}</sheetData>\
         <mergeCells><mergeCell ref='A1:A2'/><mergeCell ref='B1:C1'/></mergeCells>",
        rows.concat()
    );
    let parsed = read(&excel("0", &sheet));
    assert_eq!(texts(&parsed), ["For Day pass, the adult price is $5 and the child price is $2."]);
    assert_eq!(parsed.error, Some(FileError::Uncalculated(5)));

    let faq = format!(
        "<sheetData>{}{}</sheetData>",
        row(&["Question", "Answer"]),
        row(&["Is it free?", "Yes."])
    );
    assert_eq!(read(&excel("0", &faq)), table("question,answer\nIs it free?,Yes."));
}

#[test]
fn open_documents_are_read() {
    let text = "<text><tracked-changes><p>Old.</p></tracked-changes><h outline-level='1'>Pool</h>\
        <p>It is<s/><span>heated</span>.<annotation><p>Check.</p></annotation></p>\
        <p>Bring:</p><list><list-item><p>a cap</p></list-item><list-item><p>a lock</p></list-item></list></text>";
    let expected = ["f#Pool > It is heated.", "f#Pool > Bring: a cap, a lock."];
    assert_eq!(lines(&read(&open_document("<m/>", text))), expected);

    let sheet = "<spreadsheet><table name='Tickets'><table-row><table-cell><p>Ticket</p></table-cell>\
        <table-cell><p>Price</p></table-cell></table-row><table-row><table-cell><p>Adult</p></table-cell>\
        <table-cell value='4.5'><p>4,50 €</p></table-cell></table-row>\
        <table-row number-rows-repeated='1048574'><table-cell number-columns-repeated='16384'/></table-row>\
        </table></spreadsheet>";
    assert_eq!(
        lines(&read(&open_document("<m/>", sheet))),
        ["f#Tickets > For Adult, the price is 4,50 €."]
    );
}

#[test]
fn what_cannot_be_read_has_a_cause() {
    let whole = word(&paragraph("", "It is free."));
    let old = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec();
    let name = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes);
    let repeated = "<spreadsheet><table><table-row number-rows-repeated='999999999'>\
        <table-cell number-columns-repeated='64'><p>Again and again</p></table-cell></table-row></table></spreadsheet>";
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), FileError::Damaged),
        (word("<w:p>"), FileError::Damaged),
        (word(&("<w:p>".repeat(50_000) + &"</w:p>".repeat(50_000))), FileError::Damaged),
        (b"Not a document".to_vec(), FileError::Misnamed),
        (Vec::new(), FileError::Empty),
        (old.iter().copied().chain(name).collect(), FileError::Locked),
        (old, FileError::OldFormat),
        (open_document("<m><encryption-data/></m>", ""), FileError::Locked),
        (open_document("<m/>", "<presentation/>"), FileError::Format),
        (word("<w:p><w:r><w:drawing><blip/></w:drawing></w:r></w:p>"), FileError::Scan),
        (word(&" ".repeat(MAX_UNPACKED_BYTES as usize)), FileError::Unpacked),
        (open_document("<m/>", repeated), FileError::Unpacked),
    ] {
        assert_eq!(read(&bytes), cause.into());
    }
}
