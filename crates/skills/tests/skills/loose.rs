//! Sentences that are known to be for a skill, though they are none of its phrases.

use riposte_skills::{Plan, Skill};

use crate::Host;

fn read_as(host: &Host, skill: Skill, text: &str) -> Plan {
    assert!(host.plan(text).is_none(), "{text}");
    let plan = host.skills.lock().understand_as(skill, text, "en", None, &host.now).unwrap();
    assert_eq!(plan.skill(), Some(skill));
    plan
}

#[test]
fn padding_is_skipped() {
    let mut host = Host::new("en");
    host.say("add milk to my shopping list");
    host.say("add mop to my to do list");
    for (skill, text, reply) in [
        (
            Skill::Convert,
            "my recipe calls for 2 cups, so how many ml",
            "2 US cups is about 473.2 milliliters.",
        ),
        (Skill::Clock, "would you mind telling me the time over in Rome", "It's 9:05 PM in Rome."),
        (
            Skill::Clock,
            "I'm curious how many days we have until Easter",
            "It's 32 days until Easter.",
        ),
        (Skill::Sum, "quick question, I need the answer to 6 times 7", "That's 42."),
        (Skill::Spell, "I forgot how I should spell cat", "Cat is spelled C, A, T."),
        (Skill::List, "walk me through my to do list", "Your to-do list has 1 item: mop."),
        (
            Skill::List,
            "I'd love a rundown of my shopping list",
            "Your shopping list has 1 item: milk.",
        ),
    ] {
        let plan = read_as(&host, skill, text);
        assert!(plan.is_understood(), "{text}");
        assert_eq!(plan.reply(), reply);
    }
    let coin = read_as(&host, Skill::Chance, "settle this for us with a coin");
    assert!(["Heads.", "Tails."].contains(&coin.reply()));
}

#[test]
fn words_that_could_change_the_answer_get_a_question() {
    let host = Host::new("en");
    for (skill, text) in [
        (Skill::Convert, "how many cups in 2 liters less a pint"),
        (Skill::Convert, "how many grams is a heaped tablespoon"),
        (Skill::Clock, "what time is it in Tokyo when the market opens"),
        (Skill::Clock, "what time do I have to go"),
        (Skill::Clock, "what time is it over there"),
        (Skill::Sum, "what is the log of 6 times 7"),
        (Skill::Spell, "how would one spell cat in French"),
        (Skill::Chance, "throw a few weighted dice"),
        (Skill::List, "milk must disappear from my shopping list"),
        (Skill::Timer, "get an alarm sorted for sunrise"),
        (Skill::Fact, "hold on to this thought"),
    ] {
        let mut plan = read_as(&host, skill, text);
        assert!(!plan.is_understood() && plan.take_write().is_none(), "{text}: {}", plan.reply());
    }
    assert!(host.skills.lock().understand_as(Skill::Sum, "deux", "fr", None, &host.now).is_none());
}
