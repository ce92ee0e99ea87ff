//! `train`: learns a dictionary and reports what it kept and gained.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sesspack::{Codec, Trainer, Training};

use crate::record::Plain;
use crate::{dictionary, input};

pub fn run(
    files: &[PathBuf],
    output: &Path,
    max_bytes: Option<usize>,
    force: bool,
    out: &mut impl Write,
) -> Result<()> {
    check_replaceable(output, files)?;
    let training = train(files, max_bytes)?;
    let is_empty = output.metadata().map_or(true, |file| file.len() == 0);
    ensure!(
        force || is_empty || dictionary::load(output).is_ok_and(|old| old == training.dictionary),
        "{} holds something else, which stored sessions may need; choose another --output, or pass --force",
        output.display()
    );
    dictionary::save(&training.dictionary, output)?;
    dictionary::list(&training.dictionary, out)?;
    report(&training, out)?;
    let path = output.display();
    Ok(writeln!(
        out,
        "Wrote {path}. It is as secret as its samples until you have read this list."
    )?)
}

fn check_replaceable(output: &Path, samples: &[PathBuf]) -> Result<()> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    ensure!(existing.is_file(), "--output {} is not a regular file", output.display());
    let is_sample = samples.iter().flat_map(|file| file.canonicalize()).any(|it| it == existing);
    ensure!(!is_sample, "--output {} would overwrite the samples", output.display());
    Ok(())
}

fn train(files: &[PathBuf], max_bytes: Option<usize>) -> Result<Training> {
    let codec = Codec::new();
    let mut trainer = max_bytes.map_or_else(Trainer::new, |max| Trainer::new().with_max_bytes(max));
    let progress = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{spinner} reading {human_pos} sessions")?)
        .with_finish(ProgressFinish::AndClear);
    for file in files {
        input::for_each_record(file, |_, line| {
            progress.inc(1);
            let session = Plain::from_json(&codec, line)?;
            let attributes = session.pack(&codec)?.attributes;
            Ok(match &session.owner {
                Some(owner) => trainer.add_for_owner(owner, &attributes),
                None => trainer.add(&attributes),
            }?)
        })?;
    }
    progress.set_style(ProgressStyle::with_template("training {wide_bar} {percent:>3}%")?);
    Ok(trainer.finish(|done, total| {
        progress.set_length(total as u64);
        progress.set_position(done as u64);
    })?)
}

fn report(training: &Training, out: &mut impl Write) -> Result<()> {
    let Training { samples, held_out, .. } = *training;
    let built_in = training.held_out_built_in_bytes as f64 / held_out as f64;
    let trained = training.held_out_trained_bytes as f64 / held_out as f64;
    let gain = match trained < built_in {
        true => format!("{:.2}x smaller", built_in / trained),
        false => "no gain".to_owned(),
    };
    Ok(writeln!(
        out,
        "Of {samples} samples, {held_out} were held out: {built_in:.1} bytes each with the built-in \
         dictionary, {trained:.1} with this one ({gain})."
    )?)
}
