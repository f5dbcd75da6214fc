//! The features that say whether a passage answers a question, and their weights.

/// Likenesses are on a [`crate::scale::Scale`]: 0 for unrelated texts, 1 for typical partners.
#[derive(Debug)]
pub(crate) struct Features {
    /// The question's likeness to the passage under its heading.
    pub in_context: f32,
    /// The same to the passage alone, or to an FAQ entry's question.
    pub alone: f32,
    pub is_faq: bool,
    /// It has no fact of the kind that is asked for, or the question names what no document does.
    pub lacks_answer_type: bool,
    pub keys: Vec<KeywordFeatures>,
}

/// How a passage accounts for one of the question's key words.
#[derive(Debug)]
pub(crate) struct KeywordFeatures {
    /// The share of the word's terms that the passage has; 1 for a synonym or a relative.
    pub present: f32,
    /// Its likeness to the passage's nearest word.
    pub nearest_word: f32,
    pub to_passage: f32,
    /// Its likeness to the question, which is how much the question is about it.
    pub to_question: f32,
    /// 1 for a word in one passage or none, and near 0 for one in all.
    pub rarity: f32,
    pub is_askers: bool,
}

impl Features {
    fn likeness(&self) -> f32 {
        self.in_context.max(self.alone)
    }

    /// The log-odds that the passage answers the question, against none doing so.
    ///
    /// The weights are a multinomial logistic fit, over both catalogued models at once, to 330
    /// model-written questions on five invented places that are not the example kiosk, rounded.
    pub fn log_odds(&self) -> f32 {
        let most = |feature: fn(&KeywordFeatures) -> f32| {
            self.keys.iter().map(feature).fold(0.0, f32::max)
        };
        let total =
            |feature: fn(&KeywordFeatures) -> f32| self.keys.iter().map(feature).sum::<f32>();
        let weight = total(KeywordFeatures::weight).max(f32::EPSILON);
        let reworded = total(|key| key.weight() * key.absent() * (1.0 - unit(key.nearest_word)));
        let terms = [
            (4.7, self.likeness()),
            (4.4, self.in_context),
            // A rare word in common.
            (3.8, most(|key| key.present.max(unit(key.nearest_word)) * key.rarity)),
            // With no key words, there could be none.
            (1.0, self.keys.is_empty().into()),
            // A word that matters to the question, and that nothing in the passage is like.
            (-5.4, most(KeywordFeatures::gap)),
            // Likeness that comes without shared words says more, and one word's says less.
            (2.2, reworded / weight),
            (-2.4, most(|key| key.to_passage)),
            // Any two questions are somewhat alike.
            (-1.0, self.is_faq.into()),
            (-3.0, self.lacks_answer_type.into()),
        ];
        terms.iter().map(|(weight, feature)| weight * feature).sum::<f32>() - 8.0
    }
}

impl KeywordFeatures {
    fn weight(&self) -> f32 {
        self.to_question.max(0.05)
    }

    fn absent(&self) -> f32 {
        1.0 - self.present
    }

    fn gap(&self) -> f32 {
        /// The likeness from which a word counts as accounted for.
        const CLOSE: f32 = 0.7;
        const ASKERS_SHARE: f32 = 0.4;
        let likeness = self.nearest_word.max(self.to_passage / self.weight());
        let share = if self.is_askers { ASKERS_SHARE } else { 1.0 };
        self.absent() * (1.0 - unit(likeness / CLOSE)) * unit(self.weight()) * share
    }
}

fn unit(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}
