//! Which of a frame's own samples go to the GPU, and the parameters by which kernels read them
//! there. The structs' twins are in `shaders/shared/frame.wgsl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use florastack_core::{Curve, FrameFormat, Layout, NativePlane, Rect, Tone, Transfer};

/// Converting a pixel reads at most this many samples beyond it, which demosaicing does.
pub(super) const BORDER: i32 = 3;

/// The part of one of a frame's planes that a buffer on the GPU holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UploadRegion {
    plane: NativePlane,
    pixel_bytes: usize,
    /// The part, in the plane's own pixels.
    pub rect: Rect,
    /// Where it starts among the frame's samples in the buffer, in bytes.
    pub offset: usize,
    /// The bytes from one of its rows to the next in the buffer.
    pub stride: usize,
}

impl UploadRegion {
    /// What converting the pixels `wanted` reads of each plane, packed one after another.
    pub fn for_converting(format: FrameFormat, wanted: Rect) -> Vec<Self> {
        let mut regions = Self::whole_frame(format);
        let mut offset = 0;
        for region in &mut regions {
            let [across, down] = region.plane.halved;
            let on_plane = Rect::new(
                wanted.x0 >> across,
                wanted.y0 >> down,
                (wanted.x1 >> across) + 1,
                (wanted.y1 >> down) + 1,
            );
            region.rect = on_plane.grown(BORDER, BORDER).clamped(region.plane.size);
            region.offset = offset;
            // Copies to the GPU go in whole words.
            let row_bytes = region.rect.width() * region.pixel_bytes;
            region.stride = row_bytes.next_multiple_of(size_of::<u32>());
            offset += region.stride * region.rect.height();
        }
        regions
    }

    /// The planes as the frame's own bytes hold them.
    pub fn whole_frame(format: FrameFormat) -> Vec<Self> {
        let whole_plane = |plane: NativePlane| Self {
            plane,
            pixel_bytes: plane.channels * format.layout.sample().bytes(),
            rect: plane.size.rect(),
            offset: plane.offset,
            stride: plane.stride,
        };
        format.layout.planes(format.size).map(whole_plane).collect()
    }

    /// The bytes of all that [`UploadRegion::for_converting`] gives.
    pub fn bytes_for_converting(format: FrameFormat, wanted: Rect) -> usize {
        let regions = Self::for_converting(format, wanted);
        let bytes = |region: &Self| region.stride * region.rect.height();
        regions.iter().map(bytes).sum()
    }

    /// Where one of its rows lies among the frame's own bytes. Rows are counted from its top.
    pub fn row_in_frame(&self, row: usize) -> Range<usize> {
        let row_start = self.plane.offset + (self.rect.y0 as usize + row) * self.plane.stride;
        let start = row_start + self.rect.x0 as usize * self.pixel_bytes;
        start..start + self.rect.width() * self.pixel_bytes
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct PlaneParams {
    pub offset: i32,
    pub stride: i32,
    pub x0: i32,
    pub y0: i32,
    pub size: [i32; 2],
    pub halved: [u32; 2],
}

impl PlaneParams {
    fn new(region: &UploadRegion) -> Self {
        let size = region.plane.size;
        Self {
            offset: region.offset as i32,
            stride: region.stride as i32,
            x0: region.rect.x0,
            y0: region.rect.y0,
            size: [size.width as i32, size.height as i32],
            halved: region.plane.halved,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct CurveParams {
    pub scale: f32,
    pub gain: f32,
    pub slope: f32,
    pub lift: f32,
    pub shoulder: f32,
    pub ceiling: f32,
    pub is_linear: u32,
    pub clip: f32,
}

impl CurveParams {
    fn new(curve: Curve) -> Self {
        Self {
            scale: curve.scale,
            gain: curve.gain,
            slope: curve.slope,
            lift: curve.lift,
            shoulder: curve.shoulder,
            ceiling: curve.ceiling,
            is_linear: (curve.transfer == Transfer::Linear).into(),
            clip: 0.0,
        }
    }
}

/// The parameters of the kernels that read a frame.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct FrameParams {
    pub planes: [PlaneParams; 3],
    pub curves: [CurveParams; 3],
    pub site_colours: [u32; 4],
    pub site_black: [f32; 4],
    pub site_scale: [f32; 4],
    pub sample_bytes: i32,
    pub channels: i32,
    pub is_ycbcr: u32,
    pub factor: i32,
}

impl FrameParams {
    /// The parameters for a frame of which a buffer holds these regions, and which is to be made
    /// smaller by `factor`.
    pub fn new(format: FrameFormat, tone: &Tone, regions: &[UploadRegion], factor: usize) -> Self {
        let curve = |colour| CurveParams::new(tone.curve(colour, format.transfer));
        let mut parameters = Self {
            curves: std::array::from_fn(curve),
            sample_bytes: format.layout.sample().bytes() as i32,
            channels: format.layout.plane(format.size, 0).channels as i32,
            is_ycbcr: matches!(format.layout, Layout::YCbCr { .. }).into(),
            factor: factor as i32,
            ..Self::default()
        };
        for (plane, region) in parameters.planes.iter_mut().zip(regions) {
            *plane = PlaneParams::new(region);
        }
        if let Layout::Mosaic(mosaic) = format.layout {
            parameters.site_colours = mosaic.colours;
            parameters.site_black = mosaic.black;
            parameters.site_scale = mosaic.scale;
            for (curve, clip) in parameters.curves.iter_mut().zip(mosaic.clip) {
                curve.clip = clip;
            }
        }
        parameters
    }
}
