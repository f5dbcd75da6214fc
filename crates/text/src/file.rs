//! Text files as editors and spreadsheets save them.

/// UTF-8, or UTF-16 with a byte-order mark, without the mark and with `\n` line ends. Anything
/// else, and anything with a NUL in it, is not text.
pub fn decode_file(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed && !text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_utf16_and_line_ends_read_as_the_clean_file() {
        let marked = "\u{FEFF}café\r\n서울\r";
        let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
        for bytes in [marked.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
        {
            assert_eq!(decode_file(&bytes).as_deref(), Some("café\n서울\n"));
        }
        for bytes in [&b"caf\xE9"[..], b"c\0a\0"] {
            assert_eq!(decode_file(bytes), None);
        }
    }
}
