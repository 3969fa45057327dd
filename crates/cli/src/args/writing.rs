//! The flags that `render` shares with the commands that stack: how files are saved, and how much
//! of the machine may be used.

use clap::Args;
use florastack::{BitDepth, Options};

use super::values::{self, Nullable, one_of};

#[derive(Args)]
#[command(next_help_heading = "The result")]
pub struct SavingFlags {
    /// [default: auto, which is float for float frames, a hyperstack's own type, and else 16]
    #[arg(long, value_parser = one_of(values::BIT_DEPTHS))]
    bit_depth: Option<BitDepth>,

    /// [default: 95]
    #[arg(long, value_name = "1-100", value_parser = values::jpeg_quality)]
    jpeg_quality: Option<u8>,

    /// Compress a TIFF, without loss
    #[arg(long)]
    compress: bool,

    /// Draw a scale bar; it needs a pixel size
    #[arg(long)]
    scale_bar: bool,
}

impl SavingFlags {
    pub fn apply(&self, options: &mut Options) {
        options.bit_depth = self.bit_depth.unwrap_or(options.bit_depth);
        options.jpeg_quality = self.jpeg_quality.unwrap_or(options.jpeg_quality);
        options.compress |= self.compress;
        options.scale_bar |= self.scale_bar;
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct ResourceFlags {
    /// The most memory to use, as 512M or 4G [default: what is available]
    #[arg(long, value_name = "SIZE", value_parser = values::memory)]
    memory: Option<u64>,

    /// The most GPU memory to use [default: a figure that suits the GPU]
    #[arg(long, value_name = "SIZE", value_parser = values::vram)]
    vram: Option<u64>,

    /// [default: one for each core]
    #[arg(long, value_name = "N", value_parser = values::threads)]
    threads: Option<Nullable<usize>>,

    /// Show where the time went
    #[arg(long)]
    timings: bool,
}

impl ResourceFlags {
    pub fn apply(&self, options: &mut Options) {
        options.memory = self.memory.or(options.memory);
        options.vram = self.vram.or(options.vram);
        options.threads = self.threads.unwrap_or(options.threads);
        options.timings |= self.timings;
    }
}
