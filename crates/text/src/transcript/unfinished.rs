//! How likely a speaker is to go on, judged from the words before a pause.
//!
//! The probabilities are set by judgement, not fitted. Whisper ends most fragments with a full
//! stop, so that mark counts for nothing; its question marks, commas and dashes do count.

use crate::lexicon::{FILLERS, Words};
use crate::{is_question, words};

const CERTAIN: f32 = 0.95;
const LIKELY: f32 = 0.8;
const NEUTRAL: f32 = 0.5;
const POSSIBLE: f32 = 0.38;
const UNLIKELY: f32 = 0.25;
const COMPLETE: f32 = 0.1;

/// Words that cannot end a sentence.
const DANGLING: Words = Words(
    "a an the my your our their its every and or but because if whether than although unless nor \
     very im ive id youre theyre whats wheres whos hows whens theres thats lets plus minus",
);
/// These end only a question that began with their object: "where is she from".
const PREPOSITIONS: Words = Words(
    "to of for with at from about into onto by as between during until till since without \
     towards toward near via per regarding like called named titled",
);
/// Prepositions that also complete verbs: "turn it on".
const PARTICLES: Words = Words("on in");
const PARTICLE_VERBS: Words =
    Words("turn turned switch switched put log sign going come go carry leave keep plug coming");
const AUXILIARIES: Words = Words(
    "is are was were am be been do does did can could will would shall should may might must have \
     has had isnt arent dont doesnt didnt cant wont",
);
const QUESTION_WORDS: Words =
    Words("what where when who why how which whose whats wheres whos hows whens");
const SUBJECTS: Words = Words("i we he she they");
const PRONOUNS: Words = Words("i we he she they you it there me us this that");
/// Verbs that want an object.
const TRANSITIVE: Words = Words(
    "set tell give get show make turn switch put add send find create book order remind need want \
     wanna gonna take bring buy check change remove delete open search look ask let call define \
     convert write read play say name explain describe calculate translate spell know see hear use \
     provide share post update wake",
);
/// Verbs after which "me" is not yet the object.
const GIVING: Words =
    Words("tell give get show send find remind bring let make book order read play");
/// Words that lead into a noun more often than they stand alone.
const MODIFIERS: Words = Words(
    "some any another each new next last current latest nearest best most many much good favorite \
     favourite upcoming recent local other all just also really so then not todays tomorrows times \
     divided multiplied after before around under",
);
/// By themselves, these only take the floor.
const OPENERS: Words = Words("well so now anyway actually basically listen look oh hey");
/// Whole turns by themselves, alone or together.
const SHORT_TURNS: Words = Words(
    "yes yeah yep no nope okay ok sure stop cancel pause resume continue thanks thank hello hi \
     goodbye bye help repeat mute unmute louder quieter skip next back play go right correct zero \
     one two three four five six seven eight nine ten up down left on off",
);
/// Words that usually come last in a request.
const CLOSING: Words = Words(
    "please today tomorrow tonight yesterday now again thanks morning afternoon evening night \
     week weekend month year minutes minute seconds hours hour oclock pm off it me monday tuesday \
     wednesday thursday friday saturday sunday",
);
/// Frequent in other European languages, and not English words.
const FOREIGN: Words = Words(
    "le la les des du un une est et je vous que qui quel quelle il pour der das ist und ich ein \
     eine nicht wie mir bitte es el los las una por para cual como che di sono de het een ik wat \
     uma os em",
);

/// The probability that a speaker who paused after `text` will go on. It is 0.5, meaning "no
/// idea", for empty text and for languages other than English.
pub fn unfinished(text: &str) -> f32 {
    let words = words(text);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let text = text.trim_end().trim_end_matches(['"', '”']);
    let Some((&last, before)) = words.split_last().filter(|_| !is_foreign(&words)) else {
        return NEUTRAL;
    };
    let asked = is_question(text);
    if text.ends_with([',', '-', '–', '—', '…', ':', ';'])
        || text.ends_with("..")
        || FILLERS.has(last)
        || !asked && words.iter().all(|word| OPENERS.has(word))
    {
        return CERTAIN;
    }
    if words.len() <= 2 && words.iter().all(|word| SHORT_TURNS.has(word))
        || words == ["thank", "you"]
    {
        return COMPLETE;
    }
    // "Plan A" and "vitamin A", as against the article.
    if last == "a" && !before.is_empty() && text.trim_end_matches(['.', '?']).ends_with('A') {
        return UNLIKELY;
    }
    match by_last_word(last, before, asked) {
        Some(probability) => probability,
        None if asked || CLOSING.has(last) => COMPLETE,
        None if !words.iter().any(|word| is_english(word)) => NEUTRAL,
        None if words.len() <= 2 && !TRANSITIVE.has(words[0]) => NEUTRAL,
        None => UNLIKELY,
    }
}

fn by_last_word(last: &str, before: &[&str], asked: bool) -> Option<f32> {
    let previous = before.last().copied().unwrap_or_default();
    let follows = |list: Words| before.iter().any(|word| list.has(word));
    // A question word earlier on may be the missing object: "what can you do".
    let object_given = before.len() >= 3 && follows(QUESTION_WORDS);
    let unless_object_given = match (object_given, asked) {
        (true, true) => UNLIKELY,
        (true, false) => NEUTRAL,
        (false, true) => LIKELY,
        (false, false) => CERTAIN,
    };
    let is_noun = DANGLING.has(previous) && !matches!(previous, "and" | "or" | "lets");
    let opens_question = before.len() <= 2 && AUXILIARIES.has(previous) && previous != "do";

    Some(match last {
        "m" | "am" if previous.starts_with(char::is_numeric) || matches!(previous, "a" | "p") => {
            COMPLETE
        }
        "like" if follows(QUESTION_WORDS) && before.len() >= 2 && previous != "would" => UNLIKELY,
        "me" | "us" if GIVING.has(previous) => unless_object_given.max(LIKELY),
        "you" if matches!(previous, "can" | "could" | "would" | "will" | "do" | "did") => CERTAIN,
        "please" | "hey" | "well" if before.is_empty() => LIKELY,
        "please" if previous == "you" => LIKELY,
        "much" if previous == "very" || previous == "so" => COMPLETE,
        "is" | "are" if PRONOUNS.has(previous) && follows(QUESTION_WORDS) => UNLIKELY,
        _ if DANGLING.has(last) => CERTAIN,
        _ if SUBJECTS.has(last) && asked && opens_question && follows(QUESTION_WORDS) => UNLIKELY,
        _ if SUBJECTS.has(last) => CERTAIN,
        _ if PARTICLES.has(last) && follows(PARTICLE_VERBS) && !PARTICLE_VERBS.has(previous) => {
            UNLIKELY
        }
        _ if PARTICLES.has(last) && previous == "going" => UNLIKELY,
        _ if PREPOSITIONS.has(last) || PARTICLES.has(last) => match (object_given, asked) {
            (true, true) => NEUTRAL,
            (true, false) => LIKELY,
            _ => unless_object_given,
        },
        _ if AUXILIARIES.has(last) => unless_object_given,
        _ if QUESTION_WORDS.has(last) => {
            if asked {
                UNLIKELY
            } else {
                LIKELY
            }
        }
        _ if TRANSITIVE.has(last) && !is_noun => unless_object_given.min(LIKELY),
        _ if MODIFIERS.has(last) => {
            if asked {
                NEUTRAL
            } else {
                LIKELY
            }
        }
        _ if PRONOUNS.has(last) && opens_question && !follows(QUESTION_WORDS) => LIKELY,
        _ if QUESTION_WORDS.has(previous) && before.len() == 1 && !asked => LIKELY,
        // "What is the capital" and "set a timer" often go on, and often do not.
        _ if is_noun && !asked && !CLOSING.has(last) => POSSIBLE,
        _ => return None,
    })
}

fn is_english(word: &str) -> bool {
    [
        DANGLING,
        PREPOSITIONS,
        PARTICLES,
        AUXILIARIES,
        QUESTION_WORDS,
        PRONOUNS,
        TRANSITIVE,
        CLOSING,
        SHORT_TURNS,
    ]
    .iter()
    .any(|list| list.has(word))
}

fn is_foreign(words: &[&str]) -> bool {
    let foreign = words.iter().filter(|word| !word.is_ascii() || FOREIGN.has(word)).count();
    foreign > 0 && foreign >= words.iter().filter(|word| is_english(word)).count()
}
