//! Cutting a merge into tiles: the plan keeps within the limits, and the tiles leave no seam.

use std::sync::Arc;

use florastack_core::graph::{Plan, Region};
use florastack_core::{
    Bytes, Device, DeviceFrame, Fault, Frame, FrameFormat, Layout, PlacedFrame, Planes, Pool, Pose,
    Rect, Size, Transfer,
};
use florastack_gpu::cases::RandomJpeg;
use florastack_gpu::{Gpu, GpuTiling, MemoryLimits, TileLayout};
use florastack_stack::{Method, PICTURE, Pass, Settings, Subject, example_passes};
use florastack_synth::Spec;
use florastack_testkit::{assert_close, largest_error};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{
    CPU, SIZE, finish, frames_of, merge_all, picture, request, results, slope, usual_pass,
};

/// Every pixel goes through the same arithmetic whatever the tiles, so nothing may differ. But the
/// warp sums a pixel's taps in one of two ways by its place in the workgroup, and a compiler may
/// round those differently.
const SEAM: f32 = 1e-5;

/// Tiles that cut [`SIZE`] both ways, at odd places.
const ODD_TILE: Size = Size::new(77, 53);

fn three_frames(size: Size) -> Vec<PlacedFrame> {
    frames_of(Spec {
        size,
        frames: 3,
        ..slope()
    })
}

/// The same GPU with these tiles, and with guard words.
fn tiled(gpu: &Gpu, tile: Size, spills: bool) -> Gpu {
    let mut gpu = gpu.clone();
    gpu.tiles = Some(TileLayout { tile, spills });
    gpu.checked = true;
    gpu
}

#[test]
fn tiles_of_any_size_leave_no_seam() {
    let gpu = gpu!();
    let frames = three_frames(SIZE);
    let pass = usual_pass(SIZE);
    let whole = picture(&gpu, &pass, &frames);
    let whole_on_cpu = picture(&CPU, &pass, &frames);

    let mut runner = TestRunner::new(Config {
        cases: 8,
        rng_seed: RngSeed::Fixed(3),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    });
    let layouts = (33..210_usize, 33..150_usize, any::<bool>());
    let outcome = runner.run(&layouts, |(width, height, spills)| {
        let gpu = tiled(&gpu, Size::new(width, height), spills);
        let got = picture(&gpu, &pass, &frames);
        prop_assert!(largest_error(got.samples(), whole.samples()).0 <= SEAM);

        let cpu = CPU.with_tile(Size::new(width, height / 8));
        prop_assert!(picture(&cpu, &pass, &frames).samples() == whole_on_cpu.samples());
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn tiles_leave_no_seam_in_any_pass() {
    let gpu = gpu!();
    let frames = three_frames(SIZE);
    let settings = Settings {
        depth: true,
        ..Method::Auto.into()
    };
    let subject = Subject::typical(SIZE, 3);
    for example in example_passes(&settings, &subject, frames.len()).unwrap() {
        let whole = results(&gpu, &example.pass, &frames);
        let in_tiles = results(&tiled(&gpu, ODD_TILE, true), &example.pass, &frames);
        for (name, want) in &whole {
            let error = relative_error(&in_tiles[name], want);
            assert!(error <= SEAM, "{name} of {}: {error:e}", example.name);
        }
    }
}

/// The largest error, as a share of the wanted value where that is above 1, as total weights are.
fn relative_error(got: &Planes, want: &Planes) -> f32 {
    florastack_core::cases::largest_error(got.samples(), want.samples())
}

#[test]
fn a_part_of_the_canvas_is_the_same_as_in_the_whole() {
    let gpu = gpu!();
    let frames = three_frames(SIZE);
    let pass = usual_pass(SIZE);
    let window = Rect::new(61, 39, 150, 102);
    let mut merge = merge_all(&gpu, &pass, &frames);
    let whole = finish(&mut *merge, &pass, pass.area).unwrap();
    let want = Planes::copy_of(whole[PICTURE].view(), window);

    let finished_again = finish(&mut *merge, &pass, window).unwrap();
    assert_close(finished_again[PICTURE].samples(), want.samples(), 0.0);

    let only_the_window = Pass {
        area: window,
        ..pass
    };
    let merged_alone = picture(&gpu, &only_the_window, &frames);
    assert_close(merged_alone.samples(), want.samples(), SEAM);
}

/// The audit reads the accumulators, and has the CPU finish the picture from them.
#[test]
fn the_accumulators_can_be_read_across_tiles() {
    let gpu = gpu!();
    let frames = three_frames(SIZE);
    let pass = usual_pass(SIZE);
    let plan = Plan::for_finish(&pass.graph, Rect::new(50, 30, 120, 90));
    let accumulators = pass.graph.accumulators();
    let regions: Vec<Region> = accumulators.map(|image| plan.region(image)).collect();
    let whole = merge_all(&gpu, &pass, &frames).read(&regions).unwrap();

    for spills in [false, true] {
        let mut merge = merge_all(&tiled(&gpu, ODD_TILE, spills), &pass, &frames);
        let copies = merge.read(&regions).unwrap();
        assert_eq!(copies.len(), regions.len());
        for (got, want) in copies.iter().zip(&whole) {
            assert!(want.samples().iter().any(|&sample| sample != 0.0));
            assert!(relative_error(got, want) <= SEAM);
        }
    }
}

/// The frames and the accumulators here are larger than the staging buffers, so each passes through
/// them in several parts.
#[test]
fn a_small_budget_gives_the_same_picture() {
    let mut gpu = gpu!();
    let size = Size::new(1100, 700);
    let frames = three_frames(size);
    let pass = usual_pass(size);
    let whole = picture(&gpu, &pass, &frames);

    gpu.budget = Some(64 << 20);
    let tiling = gpu.tiling(&request(&pass, &frames[0])).unwrap();
    assert!(tiling.spills);
    let got = picture(&gpu, &pass, &frames);
    assert_close(got.samples(), whole.samples(), SEAM);
}

#[test]
fn frames_on_the_gpu_need_less_memory_and_never_spill_where_that_can_be_helped() {
    let gpu = gpu!();
    let size = Size::new(1500, 1100);
    let jpeg = RandomJpeg::new(size, [1, 0], 0);
    let frame = gpu.decode(&jpeg.scan()).unwrap().unwrap();
    let copy = gpu.download_frame(&frame, &Pool::default()).unwrap();
    let resident = PlacedFrame::new(frame, &Pose::IDENTITY, size);
    let on_host = PlacedFrame::new(DeviceFrame::Host(copy), &Pose::IDENTITY, size);
    let pass = usual_pass(size);
    let plan = |example: &PlacedFrame, budget: usize| {
        let limits = MemoryLimits {
            budget,
            largest_buffer: budget,
        };
        GpuTiling::within(&request(&pass, example), limits).unwrap()
    };

    // Such a frame needs no buffer to be uploaded to, and it is warped without being converted.
    let ample = 1 << 30;
    let saved_bytes = plan(&on_host, ample).bytes - plan(&resident, ample).bytes;
    assert!(saved_bytes > resident.format().unwrap().bytes());

    let layout = TileLayout {
        tile: Size::new(300, 275),
        spills: false,
    };
    let tight = GpuTiling::new(&request(&pass, &resident), layout, ample).bytes;
    assert!(!plan(&resident, tight).spills);
}

#[test]
fn a_plan_keeps_within_the_budget_and_the_limit_on_a_buffer() {
    let size = Size::new(12_000, 8400);
    let format = FrameFormat {
        size,
        layout: Layout::YCbCr { halved: [1, 0] },
        transfer: Transfer::Display,
    };
    // Planning reads no samples.
    let frame = Frame::new(format, Bytes::Shared(Arc::new([0_u8])));
    let example = PlacedFrame::new(frame.into(), &Pose::IDENTITY, size);
    let request = request(&usual_pass(size), &example);
    let plan = |budget_mebibytes: usize, buffer_mebibytes: usize| {
        let limits = MemoryLimits {
            budget: budget_mebibytes << 20,
            largest_buffer: buffer_mebibytes << 20,
        };
        GpuTiling::within(&request, limits)
    };

    let ample = plan(16_000, 2047).unwrap();
    assert_eq!(ample.tiles.len(), 1);
    assert!(!ample.spills);

    let in_small_buffers = plan(16_000, 128).unwrap();
    assert!(!in_small_buffers.spills);
    // The finest accumulator has five floats a pixel.
    for tile in in_small_buffers.tiles {
        assert!(tile.area() * 5 * size_of::<f32>() <= 128 << 20);
    }

    let tight = plan(1000, 2047).unwrap();
    assert!(tight.spills);
    assert!(tight.bytes <= 1000 << 20);

    assert!(matches!(plan(8, 2047), Err(Fault::DoesNotFit(_))));
}
