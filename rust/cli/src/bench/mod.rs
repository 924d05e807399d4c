//! `shufflepack bench`: every input, in every shape, through every codec of every device.

mod codec;
mod cpu;
mod gpu;
mod input;
mod report;
mod shape;
mod trial;
mod workload;

use std::io::{Write, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};

use self::codec::Codec;
use self::input::Input;
use self::report::{Outcome, Row, Section};
use self::shape::Shape;
use self::trial::{Measurement, Testbed};
use self::workload::Workload;
use crate::options::DeviceChoice;
use crate::rows::tpch;

#[derive(clap::Args)]
pub struct Arguments {
    /// Parquet or Arrow IPC files, packed tables (NAME.bin beside NAME.meta), or folders of them [default: TPC-H]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The tables to generate when no path is given
    #[arg(long, value_name = "TABLES", value_delimiter = ',', conflicts_with = "paths")]
    #[arg(default_value = "lineitem,orders,lineitem-q9")]
    tpch: Vec<tpch::Table>,
    /// How to cut an input into a batch [default: partitions for a path or with --partitions, else the other three]
    #[arg(long = "shape", value_name = "SHAPES", value_delimiter = ',')]
    shapes: Vec<Shape>,
    /// The number of hash partitions, or of copies of a packed table [default: 200]
    #[arg(long, value_name = "COUNT")]
    partitions: Option<NonZeroUsize>,
    /// The columns to partition by [default: the first]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    key: Vec<String>,
    /// The most uncompressed bytes in a batch, as in 16MiB [default: 1GiB on the GPU, 64MiB on the CPU]
    #[arg(long)]
    size: Option<ByteSize>,
    /// The codecs to run, each on the devices that have it [default: all]
    #[arg(long, value_delimiter = ',')]
    codecs: Vec<Codec>,
    /// Where to run; auto takes the CPU, and the GPU too if one opens
    #[arg(long, value_enum, default_value_t, hide_possible_values = true, value_name = "auto|gpu|cpu")]
    device: DeviceChoice,
    /// The number of timed passes, after one to warm up
    #[arg(long, value_name = "COUNT", default_value = "5")]
    runs: NonZeroUsize,
    /// nvCOMP 6's shared library
    #[arg(long, value_name = "PATH", default_value = "libnvcomp.so.6")]
    nvcomp: PathBuf,
    /// Prints JSON instead of tables
    #[arg(long)]
    json: bool,
}

impl Arguments {
    fn shapes(&self) -> &[Shape] {
        match self.shapes.as_slice() {
            [] if self.paths.is_empty() && self.partitions.is_none() => &[Shape::Large, Shape::Small, Shape::Single],
            [] => &[Shape::Partitions],
            shapes => shapes,
        }
    }

    fn codecs_on(&self, testbed: &dyn Testbed) -> Vec<Codec> {
        let chosen = if self.codecs.is_empty() { Codec::value_variants() } else { &self.codecs };
        chosen.iter().copied().filter(|&codec| testbed.has(codec)).collect()
    }

    /// Those that have any of the chosen codecs.
    fn testbeds(&self) -> Result<Vec<Box<dyn Testbed>>> {
        let mut testbeds: Vec<Box<dyn Testbed>> = Vec::new();
        if let Some(gpu) = self.device.open_gpu()? {
            testbeds.push(Box::new(gpu::Card::new(gpu, &self.nvcomp)?));
        }
        if self.device != DeviceChoice::Gpu {
            testbeds.push(Box::new(cpu::Core));
        }
        testbeds.retain(|testbed| !self.codecs_on(testbed.as_ref()).is_empty());
        ensure!(!testbeds.is_empty(), "none of the chosen codecs runs on the devices at hand");
        Ok(testbeds)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(arguments.size.is_none_or(|size| size >= ByteSize::kib(1)), "--size must be at least 1KiB");
    let inputs = match arguments.paths.as_slice() {
        [] => arguments.tpch.iter().copied().map(Input::generated).collect(),
        paths => Input::find(paths)?,
    };
    let testbeds = arguments.testbeds()?;
    let codec_count: usize = testbeds.iter().map(|testbed| arguments.codecs_on(testbed.as_ref()).len()).sum();
    let progress = progress_bar(codec_count * inputs.len() * arguments.shapes().len());

    let mut bench = Bench { arguments, progress, sections: Vec::new() };
    for testbed in &testbeds {
        for input in &inputs {
            bench.run_input(testbed.as_ref(), input).with_context(|| input.name.clone())?;
        }
    }
    bench.progress.finish_and_clear();

    if arguments.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&bench.sections)?)?;
    } else {
        writeln!(stdout(), "{}", report::LEGEND)?;
    }
    bench.sections.iter().try_for_each(Section::check_our_codecs_worked)
}

fn progress_bar(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("[{elapsed}] {bar:20} {pos}/{len} {wide_msg}").expect("it is well formed");
    let progress = ProgressBar::new(steps as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_secs(1));
    progress
}

struct Bench<'a> {
    arguments: &'a Arguments,
    progress: ProgressBar,
    sections: Vec<Section>,
}

impl Bench<'_> {
    fn run_input(&mut self, testbed: &dyn Testbed, input: &Input) -> Result<()> {
        let Arguments { partitions, key, json, .. } = self.arguments;
        let size = self.arguments.size.unwrap_or(testbed.default_size()).as_u64();
        let partitions = partitions.map_or(shape::SPARK_PARTITIONS, NonZeroUsize::get);
        let shapes = self.arguments.shapes();

        self.announce(format!("loading {}", input.name));
        let content = input.load(shapes.iter().map(|shape| shape.bytes(size)).max().unwrap_or(size))?;
        for &shape in shapes {
            self.announce(format!("partitioning {}", input.name));
            let workload = shape.cut(&content, size, partitions, key)?;
            let rows = self.arguments.codecs_on(testbed).into_iter().map(|codec| {
                self.announce(format!("{} on the {}: {codec}", input.name, testbed.device()));
                let outcome = self.measure(testbed, codec, &workload);
                self.progress.inc(1);
                Row { codec, outcome: outcome.map_or_else(|error| Outcome::failed(&error), Outcome::Measured) }
            });
            let section = Section::new(input, shape, testbed, &workload, rows.collect());
            if !json {
                self.progress.suspend(|| writeln!(stdout(), "{section}"))?;
            }
            self.sections.push(section);
        }
        Ok(())
    }

    fn measure(&self, testbed: &dyn Testbed, codec: Codec, workload: &Workload) -> Result<Measurement> {
        trial::measure(testbed.prepare(codec, workload)?.as_mut(), workload, self.arguments.runs.get())
    }

    fn announce(&self, step: String) {
        self.progress.suspend(|| log::info!("{step}"));
        self.progress.set_message(step);
    }
}
