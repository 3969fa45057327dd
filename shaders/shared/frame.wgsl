// Reading the input `frame` in its file's own samples, and turning those into working values.

// One plane of the frame, of which the buffer holds the columns from x0 and the rows from y0.
struct Plane {
    // Where the first row starts, and the distance between rows, in bytes.
    offset: i32,
    stride: i32,
    x0: i32,
    y0: i32,
    // The size of the whole plane.
    size: vec2<i32>,
    // Across and down: 1 where the plane has half the frame's resolution, and else 0.
    halved: vec2<u32>,
}

// The tone curve of one colour. `Curve` in core explains the fields.
struct Curve {
    scale: f32,
    gain: f32,
    slope: f32,
    lift: f32,
    shoulder: f32,
    ceiling: f32,
    is_linear: u32,
    // For a mosaic: the white-balanced light at which this colour saturates.
    clip: f32,
}

struct Params {
    planes: array<Plane, 3>,
    curves: array<Curve, 3>,
    // These three have an entry for each site of a Bayer cell, as in core's `Mosaic`.
    site_colours: vec4<u32>,
    site_black: vec4<f32>,
    site_scale: vec4<f32>,
    // The size of a sample: 1 or 2 for whole numbers, and 4 for floats.
    sample_bytes: i32,
    // The samples of a pixel of the first plane.
    channels: i32,
    // If this is not 0, the three planes are Y, Cb and Cr. Otherwise there is one plane.
    is_ycbcr: u32,
    // The frame's pixels for each of the output's, along one axis.
    factor: i32,
}

@group(0) @binding(1) var<uniform> params: Params;

// These are the constants of the same names in core's `colour` module.
const TOE = 0.05;
const BRIGHTEST = 1e18;

fn byte_at(at: i32) -> f32 {
    return f32((frame[job.frame.start + (at >> 2u)] >> (u32(at & 3) * 8u)) & 255u);
}

// One sample of the first plane, where the type's largest value is 1.
fn stored_sample(channel: i32, x: i32, y: i32) -> f32 {
    let plane = params.planes[0];
    let within_row = ((x - plane.x0) * params.channels + channel) * params.sample_bytes;
    let at = plane.offset + (y - plane.y0) * plane.stride + within_row;
    if params.sample_bytes == 1 {
        return byte_at(at) * (1.0 / 255.0);
    }
    let word = frame[job.frame.start + (at >> 2u)];
    let sixteen_bits = f32((word >> (u32(at & 2) * 8u)) & 65535u) * (1.0 / 65535.0);
    return select(sixteen_bits, bitcast<f32>(word), params.sample_bytes == 4);
}

// The working value of a sample, as `Curve::define` in core gives it.
fn working_value(curve: Curve, stored: f32) -> f32 {
    let value = stored * curve.scale;
    let above_knee = curve.slope * value + curve.lift;
    let below_knee = curve.gain * value;
    // The two lines cross near the knee, so the lower or the higher one is the right one.
    let brightens = curve.gain > 1.0;
    var matched = select(max(above_knee, below_knee), min(above_knee, below_knee), brightens);
    if curve.shoulder > 0.0 {
        matched = max(matched, 1.0 - (1.0 - min(value, 1.0)) * curve.shoulder);
    }
    matched = clamp(matched, -BRIGHTEST, curve.ceiling);
    if curve.is_linear != 0u {
        // This form of the root subtracts nothing, so it loses no digits near 0.
        matched /= sqrt(abs(matched) + TOE * TOE) + TOE;
    }
    return matched;
}

// Writes one colour or three as working values, and then alpha if the output has coverage.
fn store_working(x: i32, y: i32, colour: vec3<f32>, alpha: f32) {
    let at = place(job.out, x, y);
    out[at] = working_value(params.curves[0], colour.r);
    if job.out.channels >= 3 {
        out[at + job.out.width] = working_value(params.curves[1], colour.g);
        out[at + 2 * job.out.width] = working_value(params.curves[2], colour.b);
    }
    if (job.out.channels & 1) == 0 {
        out[at + (job.out.channels - 1) * job.out.width] = alpha;
    }
}
