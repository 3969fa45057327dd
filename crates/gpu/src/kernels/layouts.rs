//! Tests that Rust and WGSL agree on every struct and constant that they share. They need no GPU.

use std::collections::BTreeSet;

use florastack_core::colour::{BRIGHTEST, TOE};
use florastack_core::graph::{
    Blend, Correct, Gate, Gaussian, Light, PatchSums, Peaks, Range, Sharpness, Shrink,
};
use florastack_core::{Mesh, highlights};
use florastack_shaders::{KERNELS, MOST_INPUTS, kernel};

use super::formula::{Code, FormulaParams, MOST_IMAGES, REGISTERS};
use super::frame::{BORDER, CurveParams, FrameParams, PlaneParams};
use super::job::{Area, Job};
use super::jpeg::{JpegParams, JpegPlane};
use super::parameters::{
    AddParams, BlendParams, BlockSumsParams, BlurParams, BoxBlurParams, ContrastParams,
    ConvolveParams, CorrectParams, DilateParams, GATE_NEAREST, GATE_OPEN, GATE_WITHIN, LightParams,
    NoiseParams, PeaksParams, QuantiseParams, ShrinkParams, WarpParams,
};
use super::variant::NARROW_RADIUS;
use crate::pipelines::UNIFORM_BYTES;

/// The name and the offset of each of a struct's fields.
type Fields = Vec<(String, usize)>;

/// The [`Fields`] of a Rust struct, which must also fit the room for a uniform.
macro_rules! fields {
    ($type:ty: $($field:ident),*) => {{
        assert!(size_of::<$type>() <= UNIFORM_BYTES);
        vec![$((stringify!($field).to_owned(), std::mem::offset_of!($type, $field))),*]
    }};
}

/// The fields of a kernel's struct as naga lays it out, if the kernel has such a struct.
fn wgsl_fields(kernel_name: &str, struct_name: &str) -> Option<Fields> {
    let module = kernel(kernel_name).unwrap().validate().unwrap().module;
    for (_, ty) in module.types.iter() {
        if let naga::TypeInner::Struct { members, .. } = &ty.inner
            && ty.name.as_deref() == Some(struct_name)
        {
            let field = |member: &naga::StructMember| {
                (member.name.clone().unwrap(), member.offset as usize)
            };
            return Some(members.iter().map(field).collect());
        }
    }
    None
}

#[test]
fn the_parameters_of_every_kernel_are_laid_out_alike() {
    let frame = fields!(FrameParams: planes, curves, site_colours, site_black, site_scale,
        sample_bytes, channels, is_ycbcr, factor);
    let jpeg = fields!(JpegParams: planes, halved, units_across, blocks_a_unit, pieces, pieces_at,
        bits_at, padding);
    let blend = fields!(BlendParams: noise, glare, squarings, colours, gate, guide_scale);
    let mut compared = BTreeSet::new();
    let mut compare = |name: &'static str, fields: Fields| {
        assert_eq!(wgsl_fields(name, "Params"), Some(fields), "{name}");
        compared.insert(name);
    };
    compare("convert", frame.clone());
    compare("demosaic", frame.clone());
    compare("jpeg_warp", frame.clone());
    compare("jpeg_thumbnail", frame);
    compare("dilate", fields!(DilateParams: radius));
    compare("block_sums", fields!(BlockSumsParams: side));
    compare("formula", fields!(FormulaParams: images, instructions));
    compare("peaks", fields!(PeaksParams: noise));
    compare("light", fields!(LightParams: is_linear, clips));
    compare("warp", fields!(WarpParams: frame_size));
    compare(
        "quantise",
        fields!(QuantiseParams: white, largest, is_linear),
    );
    compare("add", fields!(AddParams: scale));
    compare("blur", fields!(BlurParams: taps, radius, base_is_coarser));
    compare("box_blur", fields!(BoxBlurParams: direction, radius, rim));
    compare("contrast", fields!(ContrastParams: colours));
    compare("blend", blend);
    compare("shrink", fields!(ShrinkParams: noise));
    compare("correct", fields!(CorrectParams: guide_scale));
    compare(
        "convolve",
        fields!(ConvolveParams: first, radius, rectifies),
    );
    for name in ["jpeg_sync", "jpeg_starts", "jpeg_blocks"] {
        compare(name, jpeg.clone());
    }

    for kernel in KERNELS {
        let has_parameters = wgsl_fields(kernel.name, "Params").is_some();
        assert_eq!(
            compared.contains(kernel.name),
            has_parameters,
            "{}",
            kernel.name
        );
    }
}

#[test]
fn the_structs_within_others_are_laid_out_alike() {
    let area = fields!(Area: x0, y0, width, height, channels, start, padding);
    assert_eq!(wgsl_fields("add", "Area"), Some(area));
    let plane = fields!(PlaneParams: offset, stride, x0, y0, size, halved);
    assert_eq!(wgsl_fields("convert", "Plane"), Some(plane));
    let curve = fields!(CurveParams: scale, gain, slope, lift, shoulder, ceiling, is_linear, clip);
    assert_eq!(wgsl_fields("convert", "Curve"), Some(curve));
    let noise = fields!(NoiseParams: offset, slope, least, most);
    assert_eq!(wgsl_fields("blend", "NoiseCurve"), Some(noise));
    let jpeg_plane = fields!(JpegPlane: offset, stride, blocks);
    assert_eq!(wgsl_fields("jpeg_blocks", "Plane"), Some(jpeg_plane));
}

/// In WGSL each input's area is a field with the input's name, where Rust has an array.
#[test]
fn the_job_is_laid_out_alike() {
    let inputs = kernel("blend").unwrap().inputs;
    assert_eq!(inputs.len(), MOST_INPUTS);
    let mut expected = Fields::new();
    for (position, input) in inputs.iter().enumerate() {
        let offset = std::mem::offset_of!(Job, inputs) + position * size_of::<Area>();
        expected.push((input.name.to_owned(), offset));
    }
    expected.extend(
        fields!(Job: out, region_start, region_end, frame_index, frame_weight, is_first, padding),
    );
    assert_eq!(wgsl_fields("blend", "Job"), Some(expected));
}

/// Asserts that a kernel's source has `const NAME = value;`.
#[track_caller]
fn assert_constant(kernel_name: &str, name: &str, value: f32) {
    let source = kernel(kernel_name).unwrap().source();
    let (_, after_name) = source.split_once(&format!("const {name} = ")).unwrap();
    let (literal, _) = after_name.split_once(';').unwrap();
    assert_eq!(literal.trim_end_matches('u').parse(), Ok(value), "{name}");
}

#[test]
fn the_constants_of_the_basic_kernels_are_those_of_core() {
    assert_constant("convert", "TOE", TOE);
    assert_constant("convert", "BRIGHTEST", BRIGHTEST);
    assert_constant("demosaic", "BORDER", BORDER as f32);
    assert_constant("demosaic", "ONSET", highlights::ONSET);
    assert_constant("warp", "SHIFT", Mesh::SHIFT as f32);
    assert_constant("warp", "CELL", (1 << Mesh::SHIFT) as f32);
    assert_constant("quantise", "TOE", TOE);
    assert_constant("blur", "WIDEST_RADIUS", Gaussian::WIDEST_RADIUS as f32);
    assert_constant("blur", "NARROW_RADIUS", NARROW_RADIUS as f32);
    assert_constant("patch_sums", "SIDE", PatchSums::SIDE as f32);
    assert_constant("patch_sums", "FEATURES", PatchSums::FEATURES as f32);
}

#[test]
fn the_constants_of_the_merging_kernels_are_those_of_core() {
    assert_constant("blend", "GATE_OPEN", GATE_OPEN as f32);
    assert_constant("blend", "GATE_WITHIN", GATE_WITHIN as f32);
    assert_constant("blend", "GATE_NEAREST", GATE_NEAREST as f32);
    assert_constant("blend", "SCALE", Sharpness::SCALE);
    assert_constant("blend", "LEAST", Sharpness::LEAST);
    assert_constant("blend", "MOST", Sharpness::MOST);
    assert_constant("blend", "LAST_RESORT", Gate::LAST_RESORT);
    assert_constant("blend", "NEGLIGIBLE", Blend::NEGLIGIBLE);

    assert_constant("range", "CODES", Range::CODES);
    assert_constant("range", "STEPS", Range::STEPS);
    assert_constant("range", "LOWEST", Range::LOWEST);
    assert_constant("shrink", "LEAST_ENERGY", Shrink::LEAST_ENERGY);

    assert_constant("correct", "SHARE", Correct::SHARE as f32);
    assert_constant("correct", "TARGET", Correct::TARGET as f32);
}

#[test]
fn the_constants_of_the_measuring_kernels_are_those_of_core() {
    assert_constant("light", "TOE", TOE);
    assert_constant("light", "CLIPPING_START", Light::CLIPPING.start);
    assert_constant("light", "CLIPPING_END", Light::CLIPPING.end);
    assert_constant("peaks", "LEAST_APART", Peaks::LEAST_APART as f32);
    assert_constant("peaks", "PROMINENCE_START", Peaks::PROMINENCE.start);
    assert_constant("peaks", "PROMINENCE_END", Peaks::PROMINENCE.end);
}

#[test]
fn the_interpreter_of_formulas_is_the_machine_that_they_are_assembled_for() {
    assert_constant("formula", "REGISTERS", REGISTERS as f32);
    assert_constant("formula", "MOST_IMAGES", MOST_IMAGES as f32);
    for (name, code) in [
        ("CONSTANT", Code::Constant),
        ("FRAME_INDEX", Code::FrameIndex),
        ("CHANNEL", Code::Channel),
        ("CHOSEN_CHANNEL", Code::ChosenChannel),
        ("STORE", Code::Store),
        ("SQUARE_ROOT", Code::SquareRoot),
        ("LOGARITHM", Code::Logarithm),
        ("ADD", Code::Add),
        ("SUBTRACT", Code::Subtract),
        ("MULTIPLY", Code::Multiply),
        ("DIVIDE", Code::Divide),
        ("MIN", Code::Min),
        ("MAX", Code::Max),
        ("POWER", Code::Power),
        ("LESS", Code::Less),
    ] {
        assert_constant("formula", name, code as u32 as f32);
    }
}
