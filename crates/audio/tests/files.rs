//! Audio files, and the endpoint that plays them against the clock.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use riposte_audio::{AudioError, AudioFile, PacedInput, PacedOutput, write_wav};
use riposte_core::{Capture, Captured, EndpointError, Playback, Progress, duration_of, samples_in};
use riposte_testkit::rms;

const MS: Duration = Duration::from_millis(1);

/// Three seconds of a half-scale tone, as sox encodes it.
fn encoded(folder: &Path, name: &str, options: &str) -> PathBuf {
    let path = folder.join(name);
    let mut sox = Command::new("sox");
    sox.args(["-V1", "-n"])
        .args(options.split(' '))
        .arg(&path)
        .args(["synth", "3", "sine", "440", "vol", "0.5"]);
    assert!(sox.status().expect("sox is installed").success());
    path
}

fn read(path: &Path) -> Result<Vec<f32>, AudioError> {
    let mut file = AudioFile::open(path)?;
    let mut samples = Vec::new();
    loop {
        let before = samples.len();
        let more = file.read(&mut samples)?;
        assert!(samples.len() - before < 16_000, "a read is a small part of the file");
        if !more {
            return Ok(samples);
        }
    }
}

#[test]
fn every_format_reads_as_mono_at_16_khz() {
    let folder = tempfile::tempdir().unwrap();
    for (name, options, slack) in [
        ("u8.wav", "-r 8000 -b 8", 0),
        ("mu-law.wav", "-r 8000 -e mu-law", 0),
        ("array.wav", "-r 48000 -b 32 -c 8", 0),
        ("float.wav", "-r 192000 -e float -b 32", 0),
        ("studio.flac", "-r 44100 -b 24 -c 2", 0),
        ("vorbis.ogg", "-r 22050", 0),
        // With no encoder's tag, an MP3 keeps its padding.
        ("podcast.mp3", "-r 44100 -c 2", 1_600),
    ] {
        let path = encoded(folder.path(), name, options);
        let samples = read(&path).unwrap();
        assert!(samples.len().abs_diff(48_000) <= slack, "{name}: {}", samples.len());
        assert!((rms(&samples[8_000..40_000]) - 0.354).abs() < 0.025, "{name}");
        let stated = AudioFile::open(&path).unwrap().duration().unwrap();
        assert!(samples_in(stated, 16_000).abs_diff(48_000) <= slack, "{name}: {stated:?}");
    }
}

#[test]
fn joined_ogg_files_are_read_to_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let parts = ["-r 22050", "-r 48000 -c 2"]
        .map(|options| fs::read(encoded(folder.path(), "a.ogg", options)).unwrap());
    fs::write(folder.path().join("joined.ogg"), parts.concat()).unwrap();
    assert_eq!(read(&folder.path().join("joined.ogg")).unwrap().len(), 96_000);
}

#[test]
fn a_folder_or_a_missing_file_cannot_be_read() {
    let folder = tempfile::tempdir().unwrap();
    for unreadable in [folder.path(), &folder.path().join("missing.wav")] {
        assert!(matches!(read(unreadable), Err(AudioError::Read { .. })));
    }
}

#[test]
fn a_wav_written_to_a_pipe_states_no_length_and_is_not_truncated() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("piped.wav");
    for size in [0, 0x7FFF_F000, u32::MAX] {
        let mut bytes = riposte_testkit::wav(&[0.5; 5_000]);
        bytes[4..8].copy_from_slice(&size.saturating_add(36).to_le_bytes());
        bytes[40..44].copy_from_slice(&size.to_le_bytes());
        fs::write(&path, bytes).unwrap();
        assert_eq!(AudioFile::open(&path).unwrap().duration(), Some(duration_of(5_000, 16_000)));
        assert_eq!(read(&path).unwrap().len(), 5_000);
    }
}

#[test]
fn untidy_wav_headers_are_read() {
    let plain = riposte_testkit::wav(&[0.5; 100]);
    let format = &plain[12..36];
    let data = &plain[36..];
    let ds64 = [b"ds64\x10\0\0\0".as_slice(), &[0; 8], &200u64.to_le_bytes()].concat();
    let variants = [
        [b"RIFF\x08\0\0\0WAVE".as_slice(), b"odd \x01\0\0\0x\0", format, data].concat(),
        [&plain[..34], &[12, 0], data].concat(),
        [
            b"RF64\xff\xff\xff\xffWAVE".as_slice(),
            &ds64,
            format,
            b"data\xff\xff\xff\xff",
            &data[8..],
            b"trailer!",
        ]
        .concat(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("untidy.wav");
    for bytes in variants {
        fs::write(&path, bytes).unwrap();
        assert_eq!(read(&path).unwrap(), [16_383.0 / 32_768.0; 100]);
    }
}

#[test]
fn corrupting_any_header_byte_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("corrupt.wav");
    let plain = riposte_testkit::wav(&[0.5; 100]);
    for (index, value) in
        (0..44).flat_map(|index| [0, 1, 3, 0x80, 0xFF].map(|value| (index, value)))
    {
        fs::write(&path, [&plain[..index], &[value], &plain[index + 1..]].concat()).unwrap();
        match read(&path) {
            Ok(samples) => assert!(samples.iter().all(|sample| sample.is_finite())),
            Err(error) => assert!(error.to_string().contains("corrupt.wav")),
        }
    }
}

#[test]
fn samples_that_are_not_numbers_never_get_through() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wild.wav");
    let sample_format = hound::SampleFormat::Float;
    let spec =
        hound::WavSpec { channels: 1, sample_rate: 16_000, bits_per_sample: 32, sample_format };
    let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MIN, 0.5];
    let mut writer = hound::WavWriter::create(&path, spec).unwrap();
    for &sample in wild.iter() {
        writer.write_sample(sample).unwrap();
    }
    writer.finalize().unwrap();
    assert_eq!(read(&path).unwrap(), [0.0, 0.0, 0.0, -1.0, 0.5]);
    write_wav(&path, &wild, 16_000).unwrap();
    assert_eq!(read(&path).unwrap(), [0.0, 0.0, 0.0, -1.0, 0.5]);
}

#[test]
fn paced_input_is_never_early_and_loses_nothing() {
    let clip: Vec<f32> = (0..3_001).map(|index| index as f32).collect();
    let mut left = clip.clone();
    let source = move |into: &mut Vec<f32>| {
        into.extend(left.drain(..left.len().min(700)));
        Ok(!left.is_empty())
    };
    let start = Instant::now();
    let mut input = PacedInput::new(source, start);
    let mut heard = Vec::new();
    loop {
        match input.read(&mut heard, 2 * MS).unwrap() {
            Captured::Audio { until } => {
                assert!(
                    until == start + duration_of(heard.len(), 16_000) && until <= Instant::now()
                );
            }
            Captured::Nothing => {}
            Captured::Ended => break,
        }
    }
    assert_eq!(heard, clip);
    assert!(
        PacedInput::new(|_| Err(EndpointError("broken".into())), start)
            .read(&mut heard, MS)
            .is_err()
    );
}

fn poll_until(output: &mut PacedOutput, done: impl Fn(&Progress) -> bool) -> Progress {
    loop {
        match output.poll().unwrap() {
            progress if done(&progress) => return progress,
            _ => sleep(3 * MS),
        }
    }
}

#[test]
fn paced_output_lines_up_with_the_clock_and_keeps_its_silences() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.WAV");
    let start = Instant::now();
    let mut output = PacedOutput::new(Some(&path), 16_000, start).unwrap();
    sleep(100 * MS);
    output.begin(16_000).unwrap();
    output.write(&[0.5; 800]).unwrap();
    poll_until(&mut output, |progress| progress.underruns == 1);
    output.write(&[0.25; 800]).unwrap();
    output.finish().unwrap();
    let reply = poll_until(&mut output, |progress| progress.finished.is_some());
    sleep(100 * MS);
    output.close().unwrap();

    let recording = read(&path).unwrap();
    let [first, end] =
        [reply.started, reply.finished].map(|instant| samples_in(instant.unwrap() - start, 16_000));
    assert_eq!(recording.iter().position(|&sample| sample != 0.0), Some(first));
    assert_eq!(recording.iter().rposition(|&sample| sample != 0.0), Some(end - 1));
    assert_eq!((recording.iter().sum::<f32>(), reply.played), (600.0, 100 * MS));
    assert!(first >= 1_600 && recording.len() >= end + 1_600);
}

#[test]
fn an_output_name_that_is_not_wav_is_refused_before_it_is_touched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("reply.mp3");
    assert!(matches!(
        PacedOutput::new(Some(&path), 16_000, Instant::now()),
        Err(AudioError::NotWav(_))
    ));
    assert!(matches!(write_wav(&path, &[], 16_000), Err(AudioError::NotWav(_))));
    assert!(!path.exists());
}
