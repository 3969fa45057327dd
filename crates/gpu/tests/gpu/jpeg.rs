//! Decoding JPEGs into frames that stay on the GPU.

use std::sync::Arc;

use florastack_core::graph::{Convert, GraphBuilder};
use florastack_core::{
    Device, DeviceFrame, Fault, Frame, Images, PlacedFrame, Planes, Pool, Pose, Rect, Scan, Size,
    cases,
};
use florastack_gpu::cases::RandomJpeg;
use florastack_testkit::assert_close;

use crate::support::{CPU, SIZE, begin, edited, usual_pass};

/// A JPEG with each way of halving the chroma. Two of them have restart markers.
fn jpegs() -> [RandomJpeg; 4] {
    [
        RandomJpeg::new(SIZE, [0, 0], 0),
        RandomJpeg::new(SIZE, [1, 0], 7),
        RandomJpeg::new(SIZE, [0, 1], 0),
        RandomJpeg::new(SIZE, [1, 1], 2),
    ]
}

/// A frame in working values.
fn converted(device: &dyn Device, frame: DeviceFrame) -> Arc<Planes> {
    let mut graph = GraphBuilder::new(SIZE);
    let image = graph.add(Convert { channels: 3 });
    graph.result("converted", image);
    let program = device.compile(graph.build().unwrap()).unwrap();
    let placed = PlacedFrame::new(frame, &Pose::IDENTITY, SIZE);
    let results = program.run(&Images::NONE, &[placed]).unwrap();
    device.download(results.get("converted").unwrap()).unwrap()
}

#[test]
fn a_decoded_frame_has_the_cpus_bytes_and_is_read_where_it_lies() {
    let gpu = gpu!();
    let pool = Pool::default();
    let tolerance = cases::named("convert").unwrap().tolerance;
    let jpegs = jpegs();
    // The second round decodes into buffers that the first gave back.
    for _ in 0..2 {
        let frames = jpegs.each_ref().map(|jpeg| gpu.decode(&jpeg.scan()));
        for (jpeg, frame) in jpegs.iter().zip(frames) {
            let frame = frame.unwrap().unwrap();
            assert!(matches!(frame, DeviceFrame::Resident { .. }));
            let on_host = gpu.download_frame(&frame, &pool).unwrap();
            assert!(on_host.bytes[..] == jpeg.decoded());

            let got = converted(&gpu, frame);
            let want = converted(&CPU, DeviceFrame::Host(on_host));
            assert_close(got.samples(), want.samples(), tolerance);
        }
    }
}

#[test]
fn a_frame_that_is_larger_than_the_staging_buffers_is_decoded() {
    let gpu = gpu!();
    let jpeg = RandomJpeg::new(Size::new(1500, 1100), [1, 0], 0);
    let frame = gpu.decode(&jpeg.scan()).unwrap().unwrap();
    let on_host = gpu.download_frame(&frame, &Pool::default()).unwrap();
    assert!(on_host.bytes[..] == jpeg.decoded());
}

#[test]
fn a_merge_keeps_no_frame_alive_once_it_has_added_it() {
    let gpu = gpu!();
    // A frame of this size has memory of its own, and so shows in what the backend reports.
    let jpeg = RandomJpeg::new(Size::new(1500, 1100), [0, 0], 0);
    let frame = gpu.decode(&jpeg.scan()).unwrap().unwrap();
    let frame_bytes = frame.format().bytes();
    let placed = PlacedFrame::new(frame, &Pose::IDENTITY, SIZE);
    let mut merge = begin(&gpu, &usual_pass(SIZE), &placed).unwrap();
    merge.add(std::slice::from_ref(&placed)).unwrap();

    let bytes_in_use = || {
        gpu.free_idle_buffers().unwrap();
        gpu.memory_in_use()
    };
    let Some(with_frame) = bytes_in_use() else {
        // Only Vulkan and DX12 tell their use of memory.
        assert!(["Metal", "GL"].contains(&gpu.adapter().backend));
        return;
    };
    drop(placed);
    assert!(bytes_in_use().unwrap() + frame_bytes <= with_frame);
}

#[test]
fn a_wrong_sample_in_the_first_units_takes_the_gpu_out_of_use() {
    let quantising = "values[0] = dc[component] * quantiser(component, 0u);";
    for component in 0..3 {
        // This brightens the blocks of one component by 2 steps.
        let spoiled =
            format!("{quantising} values[0] += select(0, 16, component == {component}u);");
        let gpu = gpu!(edited("jpeg_blocks", quantising, &spoiled));
        let fault = Fault::Wrong("a decoded JPEG differs from the CPU's".into());
        assert_eq!(gpu.decode(&jpegs()[1].scan()).err(), Some(fault.clone()));
        assert_eq!(gpu.fault(), Some(fault));
    }
}

#[test]
fn damaged_data_is_left_to_the_cpu() {
    let gpu = gpu!();
    let [jpeg, ..] = jpegs();
    let sound = jpeg.scan();
    let middle = sound.data.len() / 2;
    let cut_short = sound.data[..middle].to_vec();
    let end_of_image = [0xff, 0xd9];
    let ending_early = [&cut_short[..], &[0], &end_of_image].concat();
    for data in [cut_short, ending_early] {
        let damaged = Scan {
            data: &data,
            ..sound.clone()
        };
        assert!(gpu.decode(&damaged).unwrap().is_none());
    }
    assert!(gpu.decode(&sound).unwrap().is_some());
}

#[test]
fn a_small_budget_leaves_decoding_to_the_cpu() {
    let mut gpu = gpu!();
    gpu.budget = Some(512 << 20);
    assert!(gpu.decode(&jpegs()[0].scan()).unwrap().is_none());
}

#[test]
fn compressed_pixels_that_stay_on_the_gpu_can_be_decoded_again() {
    let gpu = gpu!();
    let jpegs = jpegs();
    let upload = |jpeg: &RandomJpeg| gpu.upload_scan(&jpeg.scan()).unwrap().unwrap();
    let kept = jpegs.each_ref().map(upload);
    for _ in 0..2 {
        for (jpeg, compressed) in jpegs.iter().zip(&kept) {
            let frame = gpu.decompress(compressed).unwrap().unwrap();
            let on_host = gpu.download_frame(&frame, &Pool::default()).unwrap();
            assert!(on_host.bytes[..] == jpeg.decoded());
        }
    }
}

#[test]
fn parts_of_a_frame_go_to_the_host_and_come_back_changed() {
    let gpu = gpu!();
    let pool = Pool::default();
    let parts = [Rect::new(0, 0, 9, 5), Rect::new(41, 23, 58, 30)];
    let is_in_a_part = |x, y| parts.iter().any(|part| part.contains(x, y));
    for jpeg in jpegs() {
        let frame = gpu.decode(&jpeg.scan()).unwrap().unwrap();
        let whole = gpu.download_frame(&frame, &pool).unwrap();
        let pending = gpu.request_parts(&frame, &parts).unwrap();
        let excerpts = Arc::new(pending.wait(&pool).unwrap());
        let got = converted(&CPU, DeviceFrame::Host(Arc::clone(&excerpts)));
        let want = converted(&CPU, DeviceFrame::Host(Arc::clone(&whole)));
        for (x, y) in SIZE.rect().pixels().filter(|&(x, y)| is_in_a_part(x, y)) {
            for colour in 0..3 {
                assert_eq!(got.view().at(colour, x, y), want.view().at(colour, x, y));
            }
        }

        let mut changed = Frame::from_shared(excerpts);
        let stride = changed.first_plane().stride;
        let mut expected = jpeg.decoded();
        for (x, y) in parts.iter().flat_map(|part| part.pixels()) {
            let at = y as usize * stride + x as usize;
            changed.bytes.make_mut(&pool).unwrap()[at] = 7;
            expected[at] = 7;
        }
        let frame = gpu.replace_parts(frame, &parts, &changed).unwrap();
        assert!(gpu.download_frame(&frame, &pool).unwrap().bytes[..] == expected);
    }
}
