//! Finds think blocks in the text of a server that does not set reasoning apart.

const BLOCKS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
];

pub enum Segment {
    Outside(String),
    Inside(String),
    Opened,
    /// A block ended whose opening tag was in the prompt, so all before this was reasoning.
    ClosedUnopened,
}

#[derive(Default)]
pub struct ThinkBlocks {
    /// What may be the start of a tag.
    pending: String,
    /// The tag that ends the open block.
    closer: Option<&'static str>,
}

impl ThinkBlocks {
    pub fn push(&mut self, text: &str) -> Vec<Segment> {
        let text = std::mem::take(&mut self.pending) + text;
        let mut parts = Vec::new();
        let mut start = 0;
        for (at, _) in text.match_indices(['<', '[']) {
            let rest = &text[at..];
            let whole = self.tags().find(|tag| rest.starts_with(tag));
            if let Some(tag) = whole {
                parts.push(self.part(&text[start..at]));
                start = at + tag.len();
                if self.closer.take().is_none() {
                    self.closer = BLOCKS.iter().find(|block| block.0 == tag).map(|block| block.1);
                    parts.push(self.closer.map_or(Segment::ClosedUnopened, |_| Segment::Opened));
                }
            } else if self.tags().any(|tag| tag.starts_with(rest)) {
                self.pending = rest.into();
                break;
            }
        }
        parts.push(self.part(&text[start..text.len() - self.pending.len()]));
        parts
    }

    /// What was held back, which proved not to be a tag.
    pub fn finish(&mut self) -> Segment {
        let pending = std::mem::take(&mut self.pending);
        self.part(&pending)
    }

    fn tags(&self) -> impl Iterator<Item = &'static str> + use<> {
        let closer = self.closer;
        let all = BLOCKS.into_iter().flat_map(<[_; 2]>::from);
        all.filter(move |tag| closer.is_none_or(|closer| closer == *tag))
    }

    fn part(&self, text: &str) -> Segment {
        if self.closer.is_some() {
            Segment::Inside(text.into())
        } else {
            Segment::Outside(text.into())
        }
    }
}
