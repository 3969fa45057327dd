//! The operations' parameters as the bytes that their kernels read. Each struct here is the twin of
//! `Params` in the kernel of that name.

use bytemuck::{Pod, Zeroable, bytes_of};
use florastack_core::graph::{
    Axis, Base, Blend, Blur, BoxBlur, Convolve, Gate, NoiseCurve, Op, Quantise, Weight,
};
use florastack_core::{SampleType, Transfer};

/// The values of [`BlendParams::gate`].
pub(super) const GATE_OPEN: u32 = 0;
pub(super) const GATE_WITHIN: u32 = 1;
pub(super) const GATE_NEAREST: u32 = 2;

/// The parameters of an operation whose kernel needs nothing from the frame. They are empty if the
/// kernel has none.
pub(crate) fn parameters_of(op: &Op) -> Vec<u8> {
    match op {
        Op::Quantise(op) => to_bytes(QuantiseParams::new(op)),
        Op::Add(op) => to_bytes(AddParams { scale: op.scale }),
        Op::Blur(op) => to_bytes(BlurParams::new(op)),
        Op::BoxBlur(op) => to_bytes(BoxBlurParams::new(op)),
        Op::Contrast(op) => to_bytes(ContrastParams {
            colours: op.colours as i32,
        }),
        Op::Blend(op) => to_bytes(BlendParams::new(op)),
        Op::Shrink(op) => to_bytes(ShrinkParams {
            noise: op.noise.into(),
        }),
        Op::Correct(op) => to_bytes(CorrectParams {
            guide_scale: op.guide.scale,
        }),
        Op::Convolve(op) => to_bytes(ConvolveParams::new(op)),
        Op::Dilate(op) => to_bytes(DilateParams { radius: op.radius }),
        Op::BlockSums(op) => to_bytes(BlockSumsParams {
            side: 1 << op.levels,
        }),
        Op::Peaks(op) => to_bytes(PeaksParams { noise: op.noise }),
        Op::Light(op) => to_bytes(LightParams {
            is_linear: (op.transfer == Transfer::Linear).into(),
            clips: op.clips.into(),
        }),
        _ => Vec::new(),
    }
}

/// The bytes of some parameters.
pub(crate) fn to_bytes(parameters: impl Pod) -> Vec<u8> {
    bytes_of(&parameters).to_vec()
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct WarpParams {
    pub frame_size: [i32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct QuantiseParams {
    pub white: [f32; 3],
    pub largest: f32,
    pub is_linear: u32,
}

impl QuantiseParams {
    fn new(op: &Quantise) -> Self {
        let largest = match op.encoding.sample {
            SampleType::F32 => 0.0,
            whole_numbers => whole_numbers.white(),
        };
        Self {
            white: op.encoding.white,
            largest,
            is_linear: (op.encoding.transfer == Transfer::Linear).into(),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct AddParams {
    pub scale: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct BlurParams {
    /// This is three vectors of four, since the elements of a uniform array lie 16 bytes apart.
    pub taps: [f32; 12],
    pub radius: i32,
    pub base_is_coarser: u32,
}

impl BlurParams {
    fn new(op: &Blur) -> Self {
        let mut taps = [0.0; 12];
        taps[..op.weights.taps.len()].copy_from_slice(&op.weights.taps);
        Self {
            taps,
            radius: op.weights.radius,
            base_is_coarser: matches!(op.base, Base::Coarser(_)).into(),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct BoxBlurParams {
    pub direction: [i32; 2],
    pub radius: i32,
    pub rim: f32,
}

impl BoxBlurParams {
    fn new(op: &BoxBlur) -> Self {
        let direction = match op.axis {
            Axis::Across => [1, 0],
            Axis::Down => [0, 1],
        };
        Self {
            direction,
            radius: op.radius,
            rim: op.rim,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ContrastParams {
    pub colours: i32,
}

/// The twin of `NoiseCurve` in `shaders/shared/noise.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct NoiseParams {
    pub offset: f32,
    pub slope: f32,
    pub least: f32,
    pub most: f32,
}

impl From<NoiseCurve> for NoiseParams {
    fn from(curve: NoiseCurve) -> Self {
        Self {
            offset: curve.offset,
            slope: curve.slope,
            least: curve.least,
            most: curve.most,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct BlendParams {
    pub noise: NoiseParams,
    pub glare: f32,
    pub squarings: u32,
    pub colours: i32,
    pub gate: u32,
    pub guide_scale: f32,
}

impl BlendParams {
    fn new(op: &Blend) -> Self {
        let gate = match op.gate {
            Gate::Open => GATE_OPEN,
            Gate::Within(_) => GATE_WITHIN,
            Gate::Nearest(_) => GATE_NEAREST,
        };
        let mut parameters = Self {
            colours: op.mean.colours as i32,
            gate,
            ..Self::default()
        };
        if let Some(guide) = op.gate.guide() {
            parameters.guide_scale = guide.scale;
        }
        if let Weight::Sharpness(sharpness) = op.weight {
            parameters.noise = sharpness.noise.into();
            parameters.glare = sharpness.glare;
            parameters.squarings = sharpness.power.ilog2();
        }
        parameters
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ShrinkParams {
    pub noise: NoiseParams,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct CorrectParams {
    pub guide_scale: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ConvolveParams {
    pub first: i32,
    pub radius: i32,
    pub rectifies: u32,
}

impl ConvolveParams {
    fn new(op: &Convolve) -> Self {
        Self {
            first: op.first as i32,
            radius: op.radius,
            rectifies: op.rectifies.into(),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct DilateParams {
    pub radius: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct BlockSumsParams {
    pub side: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct PeaksParams {
    pub noise: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct LightParams {
    pub is_linear: u32,
    pub clips: u32,
}
