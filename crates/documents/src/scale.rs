//! Puts every embedding model's cosines on one scale, so that one set of thresholds serves all.

use riposte_core::EngineError;

use crate::cache::{Cache, cosine};
use crate::words::is_east_asian;

/// A model knows Korean if it parts related from unrelated texts at least this well, as a share
/// of how well it does in English. Any less, and the scale would only magnify noise.
const MIN_KOREAN_SPREAD: f32 = 0.4;

const SENTENCES: [[&str; 2]; 8] = [
    ["When does the bakery shut?", "The bakery closes at six in the evening."],
    ["Is the river safe for swimming?", "Strong currents make bathing dangerous."],
    ["How do I reset my password?", "Choose a new password on the account page."],
    ["What should I feed a rabbit?", "Rabbits eat hay and fresh vegetables."],
    ["Who can sign the contract?", "Only a director may sign agreements."],
    ["My phone will not turn on.", "Charge the battery for an hour, then try again."],
    ["Where do the planes land?", "The runway lies north of the town."],
    ["Does this medicine make you sleepy?", "The tablets can cause drowsiness."],
];

const WORDS: [[&str; 2]; 12] = [
    ["sofa", "couch"],
    ["doctor", "physician"],
    ["begin", "start"],
    ["rubbish", "garbage"],
    ["street", "road"],
    ["film", "movie"],
    ["repair", "fix"],
    ["forest", "woods"],
    ["salary", "wages"],
    ["stone", "rock"],
    ["supper", "dinner"],
    ["jacket", "coat"],
];

const KOREAN_SENTENCES: [[&str; 2]; 8] = [
    ["빵집은 언제 닫나요?", "빵집은 저녁 여섯 시에 문을 닫습니다."],
    ["강에서 수영해도 안전한가요?", "물살이 세서 물놀이는 위험합니다."],
    ["비밀번호는 어떻게 바꾸나요?", "계정 화면에서 새 비밀번호를 정하세요."],
    ["토끼에게 무엇을 먹이나요?", "토끼는 건초와 신선한 채소를 먹습니다."],
    ["계약서에는 누가 서명하나요?", "계약은 이사만 맺을 수 있습니다."],
    ["전화기가 켜지지 않아요.", "배터리를 한 시간 충전한 뒤 다시 해 보세요."],
    ["비행기는 어디에 내리나요?", "활주로는 마을 북쪽에 있습니다."],
    ["이 약을 먹으면 졸린가요?", "이 알약은 졸음을 일으킬 수 있습니다."],
];

const KOREAN_WORDS: [[&str; 2]; 12] = [
    ["책방", "서점"],
    ["병원", "의원"],
    ["시작", "개시"],
    ["쓰레기", "오물"],
    ["거리", "도로"],
    ["달걀", "계란"],
    ["수리", "정비"],
    ["숲", "산림"],
    ["월급", "급여"],
    ["바위", "암석"],
    ["채소", "야채"],
    ["외투", "코트"],
];

/// Maps a cosine to 0 for unrelated texts and 1 for typical partners.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    unrelated: f32,
    related: f32,
}

impl Scale {
    fn measure(pairs: &[[&str; 2]], cache: &mut Cache) -> Result<Self, EngineError> {
        let mut related = 0.0;
        let mut unrelated = 0.0;
        for (row, [left, _]) in pairs.iter().enumerate() {
            for (column, [_, right]) in pairs.iter().enumerate() {
                let cosine = cosine(&cache.get_or_embed(left)?, &cache.get_or_embed(right)?);
                *(if row == column { &mut related } else { &mut unrelated }) += cosine;
            }
        }
        let count = pairs.len() as f32;
        Ok(Self { related: related / count, unrelated: unrelated / count / (count - 1.0) })
    }

    fn spread(self) -> f32 {
        self.related - self.unrelated
    }

    pub fn likeness(self, a: &[f32], b: &[f32]) -> f32 {
        (cosine(a, b) - self.unrelated) / self.spread()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scales {
    /// For a question and a passage.
    pub sentences: Scale,
    /// For two single words, which lie closer together than sentences do.
    pub words: Scale,
}

/// A model's scales. It crowds Korean texts closer together than English ones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calibration {
    english: Scales,
    /// `None` for a model that cannot tell Korean texts apart.
    korean: Option<Scales>,
}

impl Calibration {
    pub fn measure(cache: &mut Cache) -> Result<Self, EngineError> {
        let mut scales = |sentences, words| {
            let sentences = Scale::measure(sentences, cache)?;
            Scale::measure(words, cache).map(|words| Scales { sentences, words })
        };
        let english = scales(&SENTENCES, &WORDS)?;
        let korean = scales(&KOREAN_SENTENCES, &KOREAN_WORDS)?;
        let spreads = |scales: &Scales, least| {
            scales.sentences.spread() > least && scales.words.spread() > 0.0
        };
        if !spreads(&english, 0.0) {
            return Err(EngineError::failed(
                "it does not place like texts closer than unlike ones",
            ));
        }
        let least = MIN_KOREAN_SPREAD * english.sentences.spread();
        Ok(Self { english, korean: Some(korean).filter(|korean| spreads(korean, least)) })
    }

    /// `None` if the model cannot read `question`. Chinese and Japanese go with Korean.
    pub fn scales_for(self, question: &str) -> Option<Scales> {
        if question.contains(is_east_asian) { self.korean } else { Some(self.english) }
    }

    /// The texts that [`Calibration::measure`] embeds.
    pub fn probes<'a>() -> impl Iterator<Item = &'a str> {
        SENTENCES.into_iter().chain(WORDS).chain(KOREAN_SENTENCES).chain(KOREAN_WORDS).flatten()
    }
}
