// Reading part of a frame in its native samples, and turning them into working values.

// One grid of samples, of which the buffer holds the rows from y0 and the columns from x0.
struct Grid {
    // In bytes.
    offset: i32,
    stride: i32,
    x0: i32,
    y0: i32,
    // Of the whole grid.
    size: vec2<i32>,
    halved: vec2<u32>,
}

struct Curve {
    scale: f32,
    gain: f32,
    slope: f32,
    lift: f32,
    shoulder: f32,
    ceiling: f32,
    linear: u32,
    spare: u32,
}

struct Params {
    grids: array<Grid, 3>,
    curves: array<Curve, 3>,
    // By site of a mosaic's cell.
    colours: vec4<u32>,
    black: vec4<f32>,
    scale: vec4<f32>,
    // Bytes a sample, and samples a pixel of the first grid.
    bytes: i32,
    channels: i32,
    // If not 0, the grids are Y, Cb and Cr.
    planar: u32,
    spare: u32,
}

@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read> source: array<u32>;
@group(0) @binding(6) var<storage, read_write> out: array<f32>;

const TOE = 0.05;

fn byte_at(at: i32) -> f32 {
    return f32((source[job.a.base + (at >> 2u)] >> (u32(at & 3) * 8u)) & 255u);
}

// Channel c of the first grid, where white is 1.
fn native(x: i32, y: i32, c: i32) -> f32 {
    let grid = params.grids[0];
    let at = grid.offset + (y - grid.y0) * grid.stride + ((x - grid.x0) * params.channels + c) * params.bytes;
    if params.bytes == 1 {
        return byte_at(at) * (1.0 / 255.0);
    }
    let word = source[job.a.base + (at >> 2u)];
    return select(f32((word >> (u32(at & 2) * 8u)) & 65535u) * (1.0 / 65535.0), bitcast<f32>(word), params.bytes == 4);
}

fn working(curve: Curve, value: f32) -> f32 {
    let v = value * curve.scale;
    let lit = curve.slope * v + curve.lift;
    let dark = curve.gain * v;
    var matched = select(max(lit, dark), min(lit, dark), curve.gain > 1.0);
    if curve.shoulder > 0.0 {
        matched = max(matched, 1.0 - (1.0 - min(v, 1.0)) * curve.shoulder);
    }
    matched = min(matched, curve.ceiling);
    if curve.linear != 0u {
        matched /= sqrt(abs(matched) + TOE * TOE) + TOE;
    }
    return matched;
}

// Writes one colour or three, and then alpha if the output has a channel for it.
fn store_pixel(x: i32, y: i32, colour: vec3<f32>, alpha: f32) {
    let at = place(job.out, x, y);
    out[at] = working(params.curves[0], colour.r);
    if job.out.channels >= 3 {
        out[at + job.out.width] = working(params.curves[1], colour.g);
        out[at + 2 * job.out.width] = working(params.curves[2], colour.b);
    }
    if (job.out.channels & 1) == 0 {
        out[at + (job.out.channels - 1) * job.out.width] = alpha;
    }
}
