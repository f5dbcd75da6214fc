//! Kokoro's network, cut into parts so that it streams.
//!
//! Its decoder normalises each layer by a mean and a variance over the whole utterance, so no
//! sample is known before all are. Here those statistics are inputs, measured once on a sample
//! sentence. The decoder is then local in time, and short chunks have the timbre of long ones.

use std::error::Error;
use std::ops::Range;

use ort::session::{Session, SessionInputValue, SessionOutputs};
use ort::value::Tensor;
use riposte_native::onnx;

use crate::graph::Graph;
use crate::signal::{Signal, widened};

/// The tensors at which it is cut. A frame is 12.5 ms.
const DECODER: &str = "/decoder/decoder/";
/// The predicted log-energy of each frame.
const ENERGY: &str = "/encoder/N_proj/Conv_output_0";
const LATENT: &str = "/decoder/decoder/decode.3/Div_4_output_0";
/// The spectrum of the harmonics of the predicted pitch.
const SOURCE: &str = "/decoder/decoder/generator/Concat_3_output_0";
/// The vocoder's signal before its second upsampling.
const MIDDLE: &str = "/decoder/decoder/generator/LeakyRelu_1_output_0";
const AUDIO: &str = "waveform";
const STYLE: &str = "style";

/// Steps in a frame. The source has one more at its end.
const SOURCE_STEPS: usize = 60;
const MIDDLE_STEPS: usize = 10;
const FRAME_SAMPLES: usize = 300;

/// Frames of context for each stage of the vocoder. Beyond them, its weights hardly reach.
const COARSE_MARGIN: usize = 6;
const FINE_MARGIN: usize = 2;

/// Speech has an energy above 2, and the 300 ms or more of silence at each end one below -5.
const QUIET: f32 = -3.0;
const FRAMES_BEFORE_SPEECH: usize = 1;
const FRAMES_AFTER_SPEECH: usize = 4;

type Inputs = Vec<(String, SessionInputValue<'static>)>;

/// The decoder's means and variances for one voice, each with the name of its tensor.
pub struct Statistics(Vec<(String, Vec<f32>)>);

/// A run of phonemes, and how it is to be spoken.
pub struct Request<'a> {
    pub ids: Vec<i64>,
    pub style: &'a [f32],
    pub speed: f32,
}

impl Request<'_> {
    fn inputs(self) -> ort::Result<Inputs> {
        Ok(vec![
            ("input_ids".into(), Tensor::from_array(([1, self.ids.len()], self.ids))?.into()),
            ("speed".into(), Tensor::from_array(([1], vec![self.speed]))?.into()),
            style_input(self.style)?,
        ])
    }
}

fn style_input(style: &[f32]) -> ort::Result<(String, SessionInputValue<'static>)> {
    Ok((STYLE.into(), Tensor::from_array(([1, style.len()], style.to_vec()))?.into()))
}

/// A run that has been through the front.
pub struct Encoded {
    latent: Signal,
    source: Signal,
    style: Vec<f32>,
    /// The frames that hold speech.
    pub speech: Range<usize>,
}

/// The model's file, parsed.
pub struct Model<'a> {
    graph: Graph<'a>,
    statistics: Vec<&'a str>,
}

impl<'a> Model<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, Box<dyn Error>> {
        let graph = Graph::parse(file)?;
        let computed = || graph.nodes.iter().flat_map(|node| &node.outputs);
        if ![ENERGY, LATENT, SOURCE, MIDDLE].iter().all(|cut| computed().any(|name| name == cut)) {
            return Err("it is not Kokoro-82M v1.0 in float32".into());
        }
        let means = graph.nodes.iter().filter(|node| node.op == "ReduceMean");
        let means = means.flat_map(|node| node.outputs.iter().copied());
        let statistics = means.filter(|name| name.starts_with(DECODER)).collect();
        Ok(Self { graph, statistics })
    }

    /// The network as it was published.
    pub fn whole(&self, threads: usize) -> Result<WholeNetwork, Box<dyn Error>> {
        let outputs = [&[AUDIO], &self.statistics[..]].concat();
        let session = onnx::session(&self.graph.part(&[], &outputs).encode(), threads)?;
        let statistics = self.statistics.iter().map(|name| name.to_string()).collect();
        Ok(WholeNetwork { session, statistics })
    }

    pub fn in_parts(&self, threads: usize) -> Result<Network, Box<dyn Error>> {
        let part = |given: &[&'a str], outputs: &[&'a str]| {
            let given = [given, &self.statistics].concat();
            onnx::session(&self.graph.part(&given, outputs).encode(), threads)
        };
        Ok(Network {
            front: part(&[], &[LATENT, SOURCE, ENERGY])?,
            coarse: part(&[LATENT, SOURCE], &[MIDDLE])?,
            fine: part(&[MIDDLE, SOURCE], &[AUDIO])?,
        })
    }
}

pub struct WholeNetwork {
    session: Session,
    statistics: Vec<String>,
}

impl WholeNetwork {
    /// The request's audio, and the statistics that it was normalised by.
    pub fn measure(&mut self, request: Request<'_>) -> ort::Result<(Vec<f32>, Statistics)> {
        let outputs = self.session.run(request.inputs()?)?;
        let values = |name: &str| Signal::of(&outputs[name]).map(|signal| signal.values);
        let statistics = self.statistics.iter().map(|name| Ok((name.clone(), values(name)?)));
        Ok((values(AUDIO)?, Statistics(statistics.collect::<ort::Result<_>>()?)))
    }
}

pub struct Network {
    front: Session,
    coarse: Session,
    fine: Session,
}

impl Network {
    pub fn encode(&mut self, request: Request<'_>, voice: &Statistics) -> ort::Result<Encoded> {
        let style = request.style.to_vec();
        let outputs = run(&mut self.front, request.inputs()?, voice)?;
        let latent = Signal::of(&outputs[LATENT])?;
        let source = Signal::of(&outputs[SOURCE])?;
        let energy = Signal::of(&outputs[ENERGY])?.values;
        if source.steps != latent.steps * SOURCE_STEPS + 1 || energy.len() != latent.steps {
            return Err(unexpected_length());
        }
        let is_loud = |energy: &f32| *energy > QUIET;
        let speech = match (energy.iter().position(is_loud), energy.iter().rposition(is_loud)) {
            (Some(first), Some(last)) => {
                first.saturating_sub(FRAMES_BEFORE_SPEECH)
                    ..latent.steps.min(last + 1 + FRAMES_AFTER_SPEECH)
            }
            _ => 0..0,
        };
        Ok(Encoded { latent, source, style, speech })
    }

    pub fn render(
        &mut self,
        encoded: &Encoded,
        frames: Range<usize>,
        voice: &Statistics,
    ) -> ort::Result<Vec<f32>> {
        let inputs = |name: &str, signal: Tensor<f32>, frames: &Range<usize>| {
            let source = frames.start * SOURCE_STEPS..frames.end * SOURCE_STEPS + 1;
            ort::Result::<Inputs>::Ok(vec![
                (name.into(), signal.into()),
                (SOURCE.into(), encoded.source.window(source)?.into()),
                style_input(&encoded.style)?,
            ])
        };
        let fine = widened(&frames, FINE_MARGIN, encoded.latent.steps);
        let coarse = widened(&fine, COARSE_MARGIN, encoded.latent.steps);

        let latent = inputs(LATENT, encoded.latent.window(coarse.clone())?, &coarse)?;
        let middle = Signal::of(&run(&mut self.coarse, latent, voice)?[MIDDLE])?;
        let middle = middle.window(steps_of(&fine, &coarse, &middle, MIDDLE_STEPS)?)?;
        let audio =
            Signal::of(&run(&mut self.fine, inputs(MIDDLE, middle, &fine)?, voice)?[AUDIO])?;
        Ok(audio.slice(steps_of(&frames, &fine, &audio, FRAME_SAMPLES)?))
    }
}

/// Where the frames `inner` lie in `signal`, which holds the frames `outer`.
fn steps_of(
    inner: &Range<usize>,
    outer: &Range<usize>,
    signal: &Signal,
    per_frame: usize,
) -> ort::Result<Range<usize>> {
    if signal.steps != outer.len() * per_frame {
        return Err(unexpected_length());
    }
    Ok((inner.start - outer.start) * per_frame..(inner.end - outer.start) * per_frame)
}

fn unexpected_length() -> ort::Error {
    ort::Error::new("the network's output has an unexpected length")
}

/// Runs a part, with those of the statistics that it reads.
fn run<'s>(
    session: &'s mut Session,
    mut inputs: Inputs,
    Statistics(statistics): &Statistics,
) -> ort::Result<SessionOutputs<'s>> {
    for (name, values) in statistics {
        if session.inputs().iter().any(|input| input.name() == name) {
            let tensor = Tensor::from_array(([1, values.len(), 1], values.clone()))?;
            inputs.push((name.clone(), tensor.into()));
        }
    }
    session.run(inputs)
}
