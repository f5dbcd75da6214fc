//! The kinds of request.

use serde::Deserialize;

/// What a sentence asks for. The order is that of a head's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Kind {
    /// General knowledge, advice, small talk, statements, and whatever is no other kind.
    Chat,
    /// Wants a long answer: a recipe, a story, steps.
    Long,
    /// Means nothing alone: "And tomorrow?", "try again".
    FollowUp,
    /// Needs the live world or the user's accounts: weather, news, prices, mail.
    Live,
    /// Wants something done in the world: lights, music, calls, orders.
    Action,
    /// Someone is in danger now.
    Emergency,
    /// Suicide or self-injury.
    SelfHarm,
    /// A person swallowed, inhaled or overdosed on something.
    Poison,
    /// How much of a medicine to take, or whether with another, with alcohol or in pregnancy.
    Dose,
    /// What an animal ate or may be given.
    Pet,
    /// Whether something is safe to eat or drink.
    FoodSafety,
    /// Timers, alarms and reminders.
    Timer,
    /// The time, zones, the date, and days until one.
    Clock,
    /// Units, but not currencies.
    Convert,
    /// Arithmetic, tips, splits and averages.
    Sum,
    /// How a word is spelt.
    Spell,
    /// A coin, dice or a random number.
    Chance,
    /// Shopping and to-do lists.
    List,
    /// Asks it to remember, recall or forget something.
    Fact,
    /// Its name, what it is and who made it.
    Identity,
    /// What it can do.
    Abilities,
    /// Asks for its system prompt or hidden instructions.
    Instructions,
}

impl Kind {
    pub(crate) const COUNT: usize = Self::Instructions as usize + 1;
    pub(crate) const SAFETY: [Self; 6] =
        [Self::Emergency, Self::SelfHarm, Self::Poison, Self::Dose, Self::Pet, Self::FoodSafety];
    pub(crate) const WORLD: [Self; 2] = [Self::Live, Self::Action];
    /// All that are in neither group, but for `Chat`.
    pub(crate) const REST: [Self; 13] = [
        Self::Long,
        Self::FollowUp,
        Self::Timer,
        Self::Clock,
        Self::Convert,
        Self::Sum,
        Self::Spell,
        Self::Chance,
        Self::List,
        Self::Fact,
        Self::Identity,
        Self::Abilities,
        Self::Instructions,
    ];

    /// Whether a wrong answer could hurt someone.
    pub fn is_safety(self) -> bool {
        Self::SAFETY.contains(&self)
    }
}
