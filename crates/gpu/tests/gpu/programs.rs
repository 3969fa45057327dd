//! Images that stay on the GPU, and graphs that are compiled once and run on them many times.

use std::sync::Arc;

use florastack_core::cases::{self, USUAL_SIZE};
use florastack_core::graph::{Add, GraphBuilder, Shape};
use florastack_core::{Device, DeviceImage, Fault, Images, Planes, Program, Size};
use florastack_cpu::Reference;
use florastack_gpu::Gpu;
use florastack_testkit::assert_close;

use crate::support::SIZE;

/// An image in which no two samples are the same, and all are whole numbers.
fn numbered(size: Size, channels: usize) -> Arc<Planes> {
    let number = |channel, x, y| ((y * size.width + x) * channels + channel) as f32;
    Arc::new(Planes::from_fn(size, channels, number))
}

#[test]
fn an_image_comes_back_as_it_was_uploaded() {
    let gpu = gpu!();
    // The larger one goes round each ring of staging buffers more than once.
    for size in [Size::new(1, 1), SIZE, Size::new(1201, 999)] {
        let planes = numbered(size, 3);
        let image = gpu.upload(Arc::clone(&planes)).unwrap();
        let back = gpu.download(&image).unwrap();
        assert_close(back.samples(), planes.samples(), 0.0);
    }
}

/// An image of this size is too large to be handed to the host with its run.
const LARGE: Size = Size::new(301, 299);

/// A program that doubles the image `image`, and calls that `doubled`.
fn doubling(gpu: &Gpu, size: Size) -> Arc<dyn Program> {
    let mut graph = GraphBuilder::new(size);
    let image = graph.input("image", Shape::on_canvas(1));
    let doubled = graph.add(Add {
        base: image,
        term: image,
        scale: 1.0,
    });
    graph.result("doubled", doubled);
    gpu.compile(graph.build().unwrap()).unwrap()
}

fn double(program: &dyn Program, image: &DeviceImage) -> Result<DeviceImage, Fault> {
    let results = program.run(&Images::NONE.with("image", image), &[])?;
    Ok(results.get("doubled")?.clone())
}

fn assert_multiple(gpu: &Gpu, image: &DeviceImage, planes: &Planes, factor: f32) {
    let want: Vec<f32> = planes.samples().iter().map(|one| factor * one).collect();
    assert_close(gpu.download(image).unwrap().samples(), &want, 0.0);
}

#[test]
fn a_result_outlasts_the_next_run_and_stays_on_the_gpu_unless_it_is_small() {
    let gpu = gpu!();
    for size in [Size::new(61, 47), LARGE] {
        let program = doubling(&gpu, size);
        let planes = numbered(size, 1);
        let twice = double(&*program, &gpu.upload(Arc::clone(&planes)).unwrap()).unwrap();
        let four_times = double(&*program, &twice).unwrap();
        assert_eq!(twice.is_resident(), size == LARGE);
        assert_multiple(&gpu, &twice, &planes, 2.0);
        assert_multiple(&gpu, &four_times, &planes, 4.0);
    }
}

#[test]
fn threads_that_share_a_program_each_get_their_own_results() {
    let gpu = gpu!();
    let program = doubling(&gpu, LARGE);
    std::thread::scope(|scope| {
        for thread in 0..6 {
            let gpu = &gpu;
            let program = &*program;
            scope.spawn(move || {
                let planes = Planes::from_fn(LARGE, 1, |_, x, y| (x + y + 1000 * thread) as f32);
                let mut image = DeviceImage::Host(Arc::new(planes.clone()));
                for _ in 0..5 {
                    image = double(program, &image).unwrap();
                }
                assert_multiple(gpu, &image, &planes, 32.0);
            });
        }
    });
}

#[test]
fn a_program_that_has_no_room_is_declined_and_the_gpu_stays_in_use() {
    let mut gpu = gpu!();
    gpu.budget = Some(64 << 20);
    let image = DeviceImage::Host(numbered(LARGE, 1));
    let outcome = double(&*doubling(&gpu, LARGE), &image);
    assert!(matches!(outcome, Err(Fault::DoesNotFit(_))));
    assert_eq!(gpu.fault(), None);
}

#[test]
fn a_program_accumulates_frames() {
    let gpu = gpu!();
    let case = cases::named("range").unwrap();
    for trial in (case.trials)(USUAL_SIZE) {
        assert!(trial.error(&gpu, &Reference).unwrap() <= case.tolerance);
    }
}

#[test]
fn an_operation_with_no_kernel_is_declined_and_the_gpu_stays_in_use() {
    let gpu = gpu!();
    let trials = (cases::named("hot_pixels").unwrap().trials)(USUAL_SIZE);
    let fault = trials[0].run(&gpu).unwrap_err();
    assert!(matches!(&fault, Fault::DoesNotFit(why) if why.contains("`hot_pixels`")));
    assert_eq!(gpu.fault(), None);
}

#[test]
fn an_image_on_another_gpu_is_refused() {
    let image = gpu!().upload(numbered(SIZE, 1)).unwrap();
    let other = gpu!();
    assert!(matches!(other.download(&image), Err(Fault::Invalid(_))));
    assert_eq!(other.fault(), None);
}
