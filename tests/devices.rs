//! The program on a GPU, without one, and with each of the CPU's instruction sets.

use florastack::Image;
use florastack_synth::{Scene, Size, Spec};
use florastack_testkit::skip;
use serde_json::Value;

use crate::common::encode::{exif, jpeg};
use crate::common::pictures::psnr_between;
use crate::common::sandbox::{Run, Sandbox};
use crate::common::stacks::slope;

#[test]
fn with_no_adapter_auto_takes_the_cpu_and_gpu_says_why_not() {
    let sandbox = Sandbox::with_frames(slope(3));
    sandbox
        .run_without_gpu("stack in -o out.tif --device auto")
        .assert_succeeds()
        .saying(&["on CPU"]);
    sandbox
        .run_without_gpu("stack in -o none.tif --device gpu")
        .assert_fails()
        .saying(&["no adapter was found"]);

    let conformance = sandbox.run_without_gpu("conformance").assert_succeeds();
    assert!(conformance.stdout.contains("Vulkan: absent"));
}

fn device_listing(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.run("devices --json").stdout).unwrap()
}

/// Stacks the folder `in`, and asserts that the GPU did the work without the CPU's taking over.
#[track_caller]
fn stack_on_gpu(sandbox: &Sandbox, flags: &str) -> Image {
    let image = sandbox.stack(&format!("in --device gpu {flags}"));
    let report = sandbox.report();
    assert_eq!(report["device"]["kind"], "gpu", "{}", report["warnings"]);
    assert_eq!(report["restarted_on_cpu"], false, "{}", report["warnings"]);
    image
}

#[test]
fn a_gpu_gives_the_cpus_picture_tiled_or_not() {
    let sandbox = Sandbox::with_frames(Spec::new(Scene::Twigs, Size::new(720, 480), 8));
    let listing = device_listing(&sandbox);
    let adapters = listing["adapters"].as_array().unwrap();
    if adapters.is_empty() {
        skip!(Gpu, "no adapter was found");
    }
    let has_hardware = adapters.iter().any(|adapter| adapter["software"] == false);
    if !has_hardware {
        assert_eq!(listing["auto"]["kind"], "cpu");
    }

    let whole = stack_on_gpu(&sandbox, "");
    let tiled = stack_on_gpu(&sandbox, "--vram 56M");
    // A quarter of so small a budget is left to the driver. Not every backend tells what it used.
    if let Some(bytes) = sandbox.report()["gpu_memory"].as_u64() {
        assert!(bytes <= 42 << 20, "{bytes} bytes");
    }
    assert!(psnr_between(&tiled, &whole) > 80.0);
    assert!(psnr_between(&whole, &sandbox.stack("in")) > 55.0);

    sandbox
        .run("stack in -o out.tif --force --device gpu --vram 1M")
        .assert_succeeds()
        .saying(&["restarted on the CPU"]);
}

/// The frames are just large enough for the GPU to decode, and lie on their side as a camera's do.
/// The method is the one that an emulated GPU is quickest at.
#[test]
fn jpegs_that_stay_on_a_gpu_are_aligned_and_healed_as_on_the_cpu() {
    let sandbox = Sandbox::new();
    if device_listing(&sandbox)["adapters"][0].is_null() {
        skip!(Gpu, "no adapter was found");
    }
    let spec = Spec {
        dust: 14,
        aperture: 3.0,
        ..Spec::new(Scene::Slope, Size::new(1780, 1180), 3)
    };
    let scene = spec.render();
    let turned_clockwise = 6;
    for index in 0..spec.frames {
        let file = jpeg(&scene.frame(index), Some(exif(turned_clockwise, index)));
        sandbox.write(format!("in/{index}.jpg"), file);
    }

    let flags = "--method average --memory 4G";
    let on_cpu = sandbox.stack(&format!("in {flags}"));
    let unhealed = sandbox.stack(&format!("in {flags} --no-dust"));
    let on_gpu = stack_on_gpu(&sandbox, &format!("{flags} --vram 1G --timings"));
    let timings = sandbox.report()["timings"].to_string();
    if timings.contains("kernel blend") {
        assert!(timings.contains("kernel jpeg_thumbnail"), "{timings}");
    }
    assert!(psnr_between(&unhealed, &on_cpu) < 70.0);
    assert!(psnr_between(&on_gpu, &on_cpu) > 80.0);
}

#[test]
fn every_instruction_set_gives_the_same_picture() {
    let sandbox = Sandbox::with_frames(slope(4));
    let expected = sandbox.stack("in");
    for instruction_set in florastack_core::simd::instruction_sets() {
        let name = instruction_set.name;
        let mut command = sandbox.command("stack in -o out.tif --force --threads 1");
        command.env("FLORASTACK_SIMD", name);
        Run::of(&mut command).assert_succeeds().saying(&[name]);
        // Only some of them have a fused multiply-add, so the pictures are not quite equal.
        assert!(
            psnr_between(&sandbox.image("out.tif"), &expected) > 80.0,
            "{name}"
        );
    }
}
