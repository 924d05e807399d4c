use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::codec::Codec;
use crate::input::Input;
use crate::layout::Layout;
use crate::names::name_of;
use crate::options::Options;
use crate::report::{Row, Section, ending};
use crate::shape::Shape;
use crate::spark::envelopes;
use crate::testbed::{Device, Testbed};
use crate::trial::measure;
use crate::workload::Workload;

/// Measures on each of `devices` in turn, and prints the report.
///
/// A peer that fails is only noted in the report. If one of our own codecs fails, this then returns an error.
pub fn run(options: &Options, devices: impl IntoIterator<Item = Device>) -> Result<()> {
    options.check()?;
    let inputs = match options.paths.as_slice() {
        [] => options.tpch.iter().copied().map(Input::generated).collect(),
        paths => Input::find(paths)?,
    };
    if let Some(flag) = options.flag_for_tables().filter(|_| inputs.iter().all(Input::is_shuffle)) {
        bail!("{flag} is for tables; shuffle files are measured as the job wrote them");
    }
    if let Some(flag) = options.flag_for_rows().filter(|_| inputs.iter().all(Input::is_packed)) {
        bail!("{flag} is for rows, as in Parquet; a packed table is measured as cuDF laid it out");
    }
    let testbeds = devices.into_iter().map(|device| Testbed::new(device, options)).collect::<Result<Vec<_>>>()?;
    let jobs = testbeds.iter().flat_map(|testbed| inputs.iter().map(move |input| Job::new(testbed, input, options)));
    let jobs: Vec<Job> = jobs.filter(|job| !job.codecs.is_empty()).collect();
    for input in &inputs {
        let is_measured = jobs.iter().any(|job| std::ptr::eq(job.input, input));
        ensure!(is_measured, "{}: none of the chosen codecs runs on it with the devices at hand", input.name);
    }

    let steps = |job: &Job| job.codecs.len() * if job.is_of_tables() { options.shapes().len() } else { 1 };
    let progress = progress_bar(jobs.iter().map(steps).sum());
    let mut bench = Bench { options, progress, sections: Vec::new() };
    for job in &jobs {
        bench.announce(format!("loading {}", job.input.name));
        let outcome = if job.is_of_tables() { bench.run_tables(job) } else { bench.run_streams(job) };
        outcome.with_context(|| job.input.name.clone())?;
    }
    bench.progress.finish_and_clear();

    let ending = if options.json { serde_json::to_string_pretty(&bench.sections)? } else { ending(&bench.sections) };
    writeln!(stdout(), "{ending}")?;
    bench.sections.iter().try_for_each(Section::check_our_codecs_worked)
}

fn progress_bar(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("[{elapsed}] {bar:20} {pos}/{len} {wide_msg}").expect("it is well formed");
    let progress = ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_secs(1));
    progress
}

/// One input on one device.
struct Job<'a> {
    testbed: &'a Testbed,
    input: &'a Input,
    /// Shuffle files have none of our choosing.
    layout: Option<Layout>,
    codecs: Vec<Codec>,
}

impl<'a> Job<'a> {
    fn new(testbed: &'a Testbed, input: &'a Input, options: &Options) -> Self {
        let layout = input.layout(testbed.layout);
        Job { testbed, input, layout, codecs: options.codecs().filter(|&codec| testbed.runs(codec, layout)).collect() }
    }

    fn is_of_tables(&self) -> bool {
        self.layout == Some(Layout::Cudf)
    }
}

struct Bench<'a> {
    options: &'a Options,
    progress: ProgressBar,
    sections: Vec<Section>,
}

impl Bench<'_> {
    fn run_tables(&mut self, job: &Job) -> Result<()> {
        let options = self.options;
        let size = job.testbed.size;
        let wanted_bytes = options.shapes().iter().map(|shape| shape.bytes(size)).max().unwrap_or(size);
        let content = job.input.load(options, wanted_bytes)?;
        for &shape in options.shapes() {
            self.announce(format!("partitioning {}", job.input.name));
            let workload = shape.cut(&content, size, options.partitions(), &options.key)?;
            self.report(self.measure(job, shape, &workload, None))?;
        }
        Ok(())
    }

    fn run_streams(&mut self, job: &Job) -> Result<()> {
        let sample = job.input.sample(self.options, job.testbed)?;
        ensure!(!sample.streams.is_empty(), "it has no rows");
        let caveat = envelopes::caveat(&sample.streams);
        let workload = Workload::of_streams(sample.streams, sample.kudo_schema);
        let section = self.measure(job, Shape::Partitions, &workload, sample.scale);
        self.report(Section { notes: sample.notes, caveat, ..section })
    }

    /// The whole shuffle is `scale` times the workload.
    fn measure(&self, job: &Job, shape: Shape, workload: &Workload, scale: Option<f64>) -> Section {
        let Job { testbed, input, .. } = job;
        let mut rows = Vec::new();
        for &codec in &job.codecs {
            self.announce(format!("{} on the {}: {}", input.name, testbed.device, name_of(&codec)));
            let trial = testbed.prepare(codec, workload);
            let outcome = trial.and_then(|trial| measure(trial, workload, self.options.runs.get()));
            rows.push(Row::new(codec, outcome, scale));
            self.progress.inc(1);
        }
        Section {
            input: input.name.clone(),
            layout: job.layout,
            shape: name_of(&shape),
            device: testbed.device,
            hardware: testbed.hardware.clone(),
            tables: workload.table_count(),
            bytes: workload.bytes(),
            notes: Vec::new(),
            caveat: None,
            codecs: rows,
        }
    }

    fn report(&mut self, section: Section) -> Result<()> {
        if !self.options.json {
            self.progress.suspend(|| writeln!(stdout(), "{section}"))?;
        }
        self.sections.push(section);
        Ok(())
    }

    fn announce(&self, step: String) {
        self.progress.suspend(|| log::info!("{step}"));
        self.progress.set_message(step);
    }
}
