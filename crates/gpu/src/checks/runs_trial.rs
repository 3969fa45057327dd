//! The trial of the kernel `copy_runs`: it packs parts of one frame and spreads them into another.

use florastack_core::cases::Random;
use florastack_core::{Fault, FrameFormat, Layout, Rect, Size, Transfer};

use super::trials::{Difference, trial_stream};
use crate::kernels::variant::Variant;
use crate::run::environment::Environment;
use crate::runs::Runs;
use crate::stream::Span;

/// Compares the kernel with the host's two loops. The error is the number of wrong bytes.
pub(super) fn difference(environment: &Environment, size: Size) -> Result<Difference, Fault> {
    // The frame is enlarged so that there are more runs than one row of workgroups takes, and runs
    // that are longer than a workgroup.
    let whole = size.rect().enlarged(4);
    let format = FrameFormat {
        size: whole.size(),
        layout: Layout::YCbCr { halved: [1, 0] },
        transfer: Transfer::Display,
    };
    let most = Rect::new(whole.x1 / 5, whole.y1 / 9, whole.x1, whole.y1);
    let runs = Runs::of_parts(format, &[Rect::pixel(0, 0), most]);
    let mut random = Random::new(size, "copy_runs");
    let mut random_frame = || -> Vec<u8> {
        let bytes = 0..format.bytes();
        bytes.map(|_| random.within(&(0.0..256.0)) as u8).collect()
    };
    let source = random_frame();
    let target = random_frame();

    let mut want = runs.pack(&source);
    let mut spread = target.clone();
    runs.spread(&want, &mut spread);
    want.extend(spread);

    let got = environment.context.guarded(|| {
        let mut stream = trial_stream(environment)?;
        let source_buffer = stream.new_buffer_with(&source)?;
        let target_buffer = stream.new_buffer_with(&target)?;
        let packed = runs.pack_on(&mut stream, &source_buffer)?;
        runs.spread_on(&mut stream, &runs.pack(&source), &target_buffer)?;
        if let Some(probe) = &environment.probe {
            probe.after_dispatch(&mut stream, Variant::only("copy_runs"), &packed)?;
        }
        let spread = Span::new(&target_buffer, 0, target.len());
        Ok(stream.check_and_fetch(&[packed, spread])?.words)
    })?;
    let pairs = bytemuck::cast_slice::<u32, u8>(&got).iter().zip(&want);
    Ok(Difference {
        error: pairs.filter(|(got, want)| got != want).count() as f32,
        variant: "packing and spreading".into(),
    })
}
