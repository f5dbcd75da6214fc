//! Cuts a voice's ONNX graph, in memory, into parts that can be run apart.
//!
//! The front sees a whole run of phonemes. The vocoder is local in time, so it can work on a window
//! with some margin. It is cut once more, before its second upsampling: the coarse stage needs
//! nearly all of the margin and the fine stage does most of the arithmetic, so little is wasted.

mod onnx;
mod reach;
#[cfg(test)]
mod tests;
mod wire;

pub use onnx::Graph;
pub use reach::Reach;

/// The input that picks the speaker, in voices that have several.
pub const SPEAKER_INPUT: &str = "sid";

/// Why a voice cannot be cut up.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsplittable(&'static str);

/// A voice as three model files, each feeding the next.
pub struct Parts {
    pub front: Vec<u8>,
    pub coarse: VocoderPart,
    pub fine: VocoderPart,
}

pub struct VocoderPart {
    pub model: Vec<u8>,
    /// The name of the input that takes a window.
    pub input: String,
    pub reach: Reach,
    /// The window's shape is `[1, channels, 1, steps]` and not `[1, channels, steps]`.
    pub takes_rows: bool,
}

/// Cuts up a Piper voice.
pub fn split(model: &[u8]) -> Result<Parts, Unsplittable> {
    let graph = Graph::parse(model)?;
    if graph.nodes.iter().any(|node| matches!(node.op, "If" | "Loop" | "Scan")) {
        return Err(Unsplittable("it has nested graphs"));
    }
    let latent = graph.nodes.iter().find_map(|node| match node.inputs[..] {
        [latent, weight, ..] if weight.ends_with("dec.conv_pre.weight") => Some(latent),
        _ => None,
    });
    let latent = latent.ok_or(Unsplittable("it has no layer named dec.conv_pre"))?;
    let vocoder = graph.part(&[latent], &graph.outputs);
    let upsampling = vocoder.nodes.iter().filter(|node| node.op == "ConvTranspose").nth(1);
    let middle = upsampling.and_then(|node| node.inputs.first().copied());
    let middle = middle.ok_or(Unsplittable("its vocoder does not upsample twice"))?;

    let coarse = vocoder_part(graph.part(&[latent], &[middle]), latent)?;
    let fine = vocoder_part(graph.part(&[middle], &graph.outputs), middle)?;
    let mut front = graph.part(&[], &[latent]);
    // It is fed just as the whole voice is, even with an input that it does not read.
    front.inputs.clone_from(&graph.inputs);
    front.merge_duplicates();
    Ok(Parts { front: front.encode(), coarse, fine })
}

fn vocoder_part(mut graph: Graph, input: &str) -> Result<VocoderPart, Unsplittable> {
    if graph.inputs.iter().any(|(name, _)| ![input, SPEAKER_INPUT].contains(name)) {
        return Err(Unsplittable("its vocoder reads the phonemes"));
    }
    let reach = Reach::through(&graph, input)?;
    // A speaker's embedding has three axes, so the stage that adds it stays as it is.
    let takes_rows = graph.inputs.len() == 1 && graph.lift_to_rows()?;
    Ok(VocoderPart { model: graph.encode(), input: input.to_owned(), reach, takes_rows })
}
