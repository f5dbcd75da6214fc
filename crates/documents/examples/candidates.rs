//! Prints, for each question on a line of stdin, a line of JSON with the passages that are considered
//! and their signs. The scripts in `fit` read that.
//!
//! usage: candidates FOLDER EMBEDDER, with the models installed as for the tests

use std::error::Error;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use riposte_documents::{Library, Options};
use riposte_embed::Bert;
use riposte_testkit::model_file;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, folder, embedder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: candidates FOLDER EMBEDDER".into());
    };
    let embedder = Arc::new(Bert::load(&model_file(embedder, "model.gguf"), 1)?);
    let options = Options { patience: Duration::from_secs(3600), ..Options::new(folder) };
    let library = Library::open(options, embedder, None, None)?;
    for question in io::stdin().lines() {
        writeln!(io::stdout(), "{}", serde_json::to_string(&library.candidates(&question?)?)?)?;
    }
    Ok(())
}
