//! Gathers what the config needs, for a bundle.

use riposte_documents::READER_ID;
use riposte_models::{Bundle, Item, Kind};

use super::{RUNTIME, Selector};
use crate::Error;

/// A bundle has the runtime for both, as its maker seldom has the kiosk's architecture.
const KIOSKS: [&str; 2] = ["linux-x86_64", "linux-aarch64"];

impl<'a> Selector<'a> {
    /// The stages that the config uses. `auto` chooses its pair at the language model, and its voice after that.
    pub(crate) fn stages(&self) -> [Kind; 6] {
        [Kind::Runtime, Kind::Vad, Kind::Llm, Kind::Stt, Kind::Voice, Kind::Embedder]
    }

    /// The models that the config needs besides one for each stage.
    pub(crate) fn extras(&self) -> impl Iterator<Item = (Kind, &'a str)> + use<'a> {
        let keys = self.keys;
        let voices = keys.tts.voices.iter().map(|name| (Kind::Voice, name.as_str()));
        let for_classifier = keys.own_embedder().map(|_| (Kind::Embedder, keys.usual_embedder()));
        let reader = keys.documents.dir.as_ref().map(|_| (Kind::Reader, READER_ID));
        let deep = keys.deep_model().map(|name| (Kind::Llm, name));
        let english = keys.english_embedder().map(|id| (Kind::Embedder, id));
        voices.chain(deep).chain(for_classifier).chain(english).chain(reader)
    }

    /// Puts every model that the config needs in `bundle`, fetching those that are missing.
    pub(crate) fn fill(&mut self, bundle: &mut Bundle) -> Result<(), Error> {
        let mut files = Vec::new();
        for kind in self.stages().into_iter().filter(|&kind| kind != Kind::Runtime) {
            files.push((kind, self.file(kind)?));
        }
        for (kind, name) in self.extras() {
            files.push((kind, self.named(kind, name)?));
        }
        let voices = self.voice_files()?;
        files.extend(voices.for_languages.into_iter().map(|file| (Kind::Voice, file)));
        files.extend(voices.kokoro.map(|file| (Kind::Synthesizer, file)));
        for (kind, file) in files {
            let item = Item::of(kind, &file).map_err(Error::model)?;
            if !self.in_use.iter().any(|id| id == item.id()) {
                tracing::warn!(
                    "{} travels as `{}`: on the other machine, put that in place of its path in the config",
                    file.display(),
                    item.id()
                );
            }
            bundle.add(item);
        }

        let here = self.store.target().to_owned();
        let runtime = self.pull(RUNTIME).and_then(|file| Item::of(Kind::Runtime, &file));
        bundle.add(runtime.map_err(Error::model)?.only_for(&here));
        for target in KIOSKS.into_iter().filter(|&target| target != here) {
            let file = self.pull_into(&self.store.for_target(target), RUNTIME);
            match file.and_then(|file| Item::of(Kind::Runtime, &file)) {
                Ok(item) => bundle.add(item.only_for(target)),
                Err(error) => tracing::warn!(
                    "the bundle has no ONNX Runtime for {target}, so there it needs Riposte's package: {error}"
                ),
            }
        }
        Ok(())
    }
}
