//! Has the model say that it cannot act, and keeps it from saying so to everything else.
//!
//! A small model copies a reply from its system prompt, and pays little heed to when it should.

use llama_cpp_2::token::LlamaToken;

use crate::vocabulary::Vocabulary;

/// The end of [`crate::DEFAULT_SYSTEM_PROMPT`]. Nothing here applies to a prompt without it.
const RULE: &str = " I'm sorry, but I can't control devices or take orders.";
const APOLOGY: &str = "I'm sorry, but";
/// Taken from the logit of a refusal's first token. Both SmolLM2s open a refusal of a question by
/// less than this, and "I'm fine" by more.
const DOUBT: f32 = 2.0;
const QUESTION_WORDS: [&str; 7] = ["who", "what", "when", "where", "which", "why", "how"];
/// A message of only these words is a greeting or thanks.
const COURTESIES: &str =
    "hello hi hey there good morning afternoon evening thanks thank you a lot so very much";

/// The prompt for a model that has tools, or what they gave, or time to think.
pub fn lifted(system_prompt: &str) -> String {
    system_prompt.replace(RULE, "")
}

/// Whether an exchange is better left out of the history. After a refusal SmolLM2-135M refuses
/// everything, and after "Hello." in answer to "Hello." it rewords questions instead of answering.
pub fn is_misleading(system_prompt: &str, message: &str, reply: &str) -> bool {
    system_prompt.contains(RULE)
        && (reply.trim_start().starts_with(APOLOGY) || is_courtesy(message))
}

/// Whether the rule might be applied to a `message` that plainly asks for no action.
pub fn is_misplaced(system_prompt: &str, message: &str) -> bool {
    let mut openings = message.split(['.', '!', '?']).filter_map(|sentence| words(sentence).next());
    let is_question = openings.any(|first| QUESTION_WORDS.contains(&first.as_str()));
    system_prompt.contains(RULE) && (is_question || is_courtesy(message))
}

fn is_courtesy(message: &str) -> bool {
    let mut words = words(message).peekable();
    words.peek().is_some() && words.all(|word| COURTESIES.split(' ').any(|known| known == word))
}

fn words(message: &str) -> impl Iterator<Item = String> {
    message
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// A penalty on opening with a refusal.
pub fn doubt(vocabulary: &Vocabulary) -> Option<(LlamaToken, f32)> {
    Some((*vocabulary.tokenize_fragment(APOLOGY).first()?, DOUBT))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DEFAULT_SYSTEM_PROMPT;

    #[test]
    fn only_a_prompt_with_the_rule_has_refusals() {
        let without = lifted(DEFAULT_SYSTEM_PROMPT);
        assert!(without.ends_with("sentence."));
        let misleading = |message, reply| is_misleading(DEFAULT_SYSTEM_PROMPT, message, reply);
        assert!(misleading("Go.", RULE) && misleading("Thank you!", "Thanks."));
        assert!(!misleading("Hi, I'm ill.", "I'm sorry to hear that."));
        assert!(!is_misleading(&without, "Hello.", RULE));
        let misplaced = |message| is_misplaced(DEFAULT_SYSTEM_PROMPT, message);
        assert!(misplaced("I see ice. What's it made of?") && misplaced("Hello there."));
        assert!(!misplaced("Hey, turn on the light.") && !is_misplaced(&without, "Hello."));
    }
}
