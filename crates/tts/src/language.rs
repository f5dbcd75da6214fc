//! Whisper's codes for languages, and espeak-ng's where they differ.

/// For a code or an espeak-ng voice, such as `en_GB`, `pt-br` or `cmn`.
pub fn whisper_code(name: &str) -> String {
    let base = name.split(['-', '_', '+']).next().unwrap_or_default().to_ascii_lowercase();
    match base.as_str() {
        "cmn" => "zh".into(),
        "nb" => "no".into(),
        _ => base,
    }
}

pub fn espeak_voice(code: &str) -> &str {
    match code {
        "en" => "en-us",
        // In espeak-ng 1.51, plain `cmn` turns characters into pinyin and reads that as English.
        "zh" => "cmn-latn-pinyin",
        "no" | "nn" => "nb",
        _ => code,
    }
}
