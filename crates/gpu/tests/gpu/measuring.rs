//! The graphs that measure frames give on a GPU what they give on the CPU, and dispatch only
//! variants that the self-test runs.

use std::sync::Arc;

use florastack_align::{Align, Analyser, PairAlignment};
use florastack_core::{Device, DeviceFrame, DeviceImage, Planes, Pose, Size, Tone, Transfer};
use florastack_gpu::cases::RandomJpeg;
use florastack_gpu::{Gpu, Probe, Variant};
use florastack_stack::{
    Findings, MOST_SAMPLED_FRAMES, Method, SampleEvidence, Sampler, Settings, Stacker, Subject,
};
use florastack_synth::{Scene, Spec, Stack};
use florastack_testkit::assert_close;

use crate::support::{CPU, slope};
use crate::variants::{probed, self_tested};

/// Runs `work` on a GPU that is watched, and asserts that the self-test covers all that it ran.
fn self_tested_only<T>(gpu: &Gpu, work: impl FnOnce(Arc<dyn Device>) -> T) -> T {
    let probe = Probe::default();
    let outcome = work(Arc::new(probed(gpu, &probe)));
    let untested: Vec<Variant> = probe
        .seen()
        .difference(&self_tested(gpu))
        .cloned()
        .collect();
    assert!(untested.is_empty(), "{untested:#?}");
    outcome
}

/// One frame of a scene in working values, with its first `colours`.
fn working_values(scene: &Stack, index: usize, colours: usize) -> DeviceImage {
    let image = scene.frame(index);
    let sample = |colour, x, y| image.value(x, y, colour);
    DeviceImage::Host(Arc::new(Planes::from_fn(image.size(), colours, sample)))
}

fn align_two_frames(device: Arc<dyn Device>) -> PairAlignment {
    let analyser = Analyser::new(device);
    let scene = slope().render();
    let [reference, moving] = [2, 3].map(|index| {
        let thumbnail = florastack_align::Thumbnail {
            image: working_values(&scene, index, 3),
            factor: 1,
            transfer: Transfer::Display,
            clips: true,
        };
        analyser.pyramid(&thumbnail).unwrap()
    });
    analyser.sharpness(&moving).unwrap();
    let pair = analyser.align_pair(&reference, &moving, Align::Auto);
    pair.unwrap()
}

#[test]
fn two_frames_are_aligned_as_on_the_cpu() {
    let got = self_tested_only(&gpu!(), align_two_frames);
    let want = align_two_frames(Arc::new(CPU));
    // Each patch's sums are good to 5e-5 of their size, and so its shift to about that many pixels.
    // The fit averages a hundred patches. A frame that was not aligned would be off by a pixel.
    let got_pose = got.pose.canvas_to_frame;
    let want_pose = want.pose.canvas_to_frame;
    assert!(got_pose.distance(&want_pose, slope().size) < 1e-3);
    assert_close(&got.gain, &want.gain, 1e-4);
}

#[test]
fn the_thumbnail_of_a_decoded_jpeg_is_the_cpus() {
    let gpu = gpu!();
    let jpeg = RandomJpeg::new(Size::new(403, 301), [1, 1], 0);
    let resident = gpu.decode(&jpeg.scan()).unwrap().unwrap();
    let on_host = gpu.download_frame(&resident, &Default::default()).unwrap();
    let thumbnail = |device: Arc<dyn Device>, frame: &DeviceFrame| {
        let analyser = Analyser::new(Arc::clone(&device));
        let thumbnail = analyser.thumbnail(frame, &Tone::default(), 8).unwrap();
        device.download(&thumbnail.image).unwrap()
    };
    let got = self_tested_only(&gpu, |device| thumbnail(device, &resident));
    let want = thumbnail(Arc::new(CPU), &DeviceFrame::Host(on_host));
    let case = florastack_core::cases::named("jpeg_thumbnail").unwrap();
    assert_close(got.samples(), want.samples(), case.tolerance);
}

/// Studies the layers of the most frames that are ever sampled, which makes the longest formulas.
fn study_twigs(device: Arc<dyn Device>, colours: usize) -> Findings {
    let spec = Spec::new(Scene::Twigs, Size::new(96, 64), MOST_SAMPLED_FRAMES).steady();
    let scene = spec.render();
    let sampler = Sampler::new(Arc::clone(&device));
    let mut samples = Vec::new();
    for index in 0..spec.frames {
        let thumbnail = working_values(&scene, index, colours);
        let sample = sampler.sample(&thumbnail, Transfer::Display, true).unwrap();
        samples.push(sample.placed(index, Pose::IDENTITY, [1.0; 3]));
    }
    let factor = 4;
    let settings = Settings {
        depth: true,
        near_first: Some(true),
        ..Method::Auto.into()
    };
    let canvas = spec.size.rect().enlarged(factor).size();
    let evidence = SampleEvidence {
        samples,
        frames_used: spec.frames,
        thumbnail_size: spec.size,
        factor,
        spare_bytes: usize::MAX,
    };
    let stacker = Stacker::new(settings, Subject::typical(canvas, colours));
    stacker.study_samples(&device, evidence).unwrap()
}

#[test]
fn layers_are_found_as_on_the_cpu() {
    let gpu = gpu!();
    for colours in [1, 3] {
        let got = self_tested_only(&gpu, |device| study_twigs(device, colours));
        let want = study_twigs(Arc::new(CPU), colours);
        assert!(got.has_layers && want.has_layers);
        let guide = |findings: &Findings| Arc::clone(&findings.passes[0].inputs[0].1);
        let got = guide(&got);
        let want = guide(&want);
        // A working value that is off by 2e-3 costs a picture its 55 dB. Rounding can move a bound
        // of the admitted frames by a whole frame, so a sample in a hundred may differ freely.
        let pairs = got.samples().iter().zip(want.samples());
        let differs =
            |(got, want): &(&f32, &f32)| (*got - *want).abs() > 2e-3 * want.abs().max(1.0);
        assert!(pairs.filter(differs).count() <= want.samples().len() / 100);
    }
}
