// Resampling a source onto the canvas with a Lanczos-3 filter, in two passes. `warp.rs` in core has
// the equations. The input `mesh` holds the displacements at a node every 32 pixels.
//
// The kernel says how its source is read, with these functions:
// - `frame_size` is the size of the whole source.
// - `source_area` is the part of it that may be read.
// - `source_pixel` is up to three colours of one pixel, and its coverage last.
// - `filtered_strip` is a column of the matrix for each of those, filtered down by `filter_down`.
//
// The first pass filters each of the frame's columns downwards, at the point where a row of the
// canvas crosses it. A workgroup keeps those *crossings* in shared memory, for 128 columns of 8
// rows. The second pass filters across them. Each thread takes one strip in each pass.

const THREADS = 256;
const COLUMNS = 128;
// This many of a row's threads make a pixel. The other columns leave room for the filter's taps,
// and for a magnification of up to a tenth. Beyond that, `filter_across` takes a slower way.
const PIXELS = 112;

// The mesh's channels.
const ACROSS = 0;
const DOWN = 1;
// The mesh's nodes lie CELL = 1 << SHIFT pixels apart.
const SHIFT = 5u;
const CELL = 32;

// By the row within a strip, and then by thread. Each has up to three colours, and coverage last.
var<workgroup> crossings: array<vec4<f32>, 4 * THREADS>;

// The weights of the six taps, for each lane.
alias Taps = array<vec4<f32>, 6>;

// The Lanczos-3 weights, as polynomials in the fraction of the displacement. Taps that mirror each
// other share an even and an odd part. The weights total 1, and a whole displacement only copies.
fn taps(displacement: vec4<f32>) -> Taps {
    let t = displacement - floor(displacement) - 0.5;
    let square = t * t;
    let bump = 0.25 - square;
    let even0 = bump * (0.097954 + 0.029413 * square);
    let even1 = bump * (-0.543454 + 0.107163 * square);
    let even2 = bump * (0.4455 - 0.136576 * square) + 0.5;
    let odd0 = t * bump * (-0.255133 + 0.200011 * square);
    let odd1 = t * bump * (0.723316 - 0.427312 * square);
    let odd2 = t * (bump * (-1.344049 + 0.714242 * square) - 1.0);
    return Taps(even0 + odd0, even1 + odd1, even2 + odd2, even2 - odd2, even1 - odd1, even0 - odd0);
}

// Brings the next tap to the front. A loop that indexed the taps would move them out of registers.
fn rotated(weights: Taps) -> Taps {
    return Taps(weights[1], weights[2], weights[3], weights[4], weights[5], weights[0]);
}

// One column of the mesh's nodes, interpolated for the strip from row y down. A strip lies in one
// cell or in two, so it reads three nodes, whose indices are in `at`.
fn between_nodes(at: vec4<i32>, y: i32) -> vec4<f32> {
    let nodes = vec3(mesh[at.x], mesh[at.y], mesh[at.z]);
    let in_next_cell = (y & (CELL - 1)) + LANES >= vec4(CELL);
    let above = select(nodes.xxxx, nodes.yyyy, in_next_cell);
    let below = select(nodes.yyyy, nodes.zzzz, in_next_cell);
    let fraction = vec4<f32>((y + LANES) & vec4(CELL - 1)) / f32(CELL);
    return above + fraction * (below - above);
}

// The displacement ACROSS or DOWN, in pixels, for the strip whose top is at (x, y).
fn displacement(field: i32, x: i32, y: i32) -> vec4<f32> {
    let at = strip_places(job.mesh, x >> SHIFT, y >> SHIFT) + field * job.mesh.width;
    let left = between_nodes(at, y);
    let right = between_nodes(at + 1, y);
    return left + f32(x & (CELL - 1)) / f32(CELL) * (right - left);
}

// Filters nine rows of one channel into a strip: four `upper` ones, four `lower` ones and the last.
fn filter_down(upper: vec4<f32>, lower: vec4<f32>, last: f32, weights: Taps) -> vec4<f32> {
    return weights[0] * upper
        + weights[1] * vec4(upper.yzw, lower.x)
        + weights[2] * vec4(upper.zw, lower.xy)
        + weights[3] * vec4(upper.w, lower.xyz)
        + weights[4] * lower
        + weights[5] * vec4(lower.yzw, last);
}

// The column of the source that stands for its column u, which may lie beyond an edge.
fn held_column(u: i32) -> i32 {
    let area = source_area();
    return area.x0 + column(area, u);
}

// The frame's channels where the canvas's row y crosses its column u. This serves the rare cases.
// It is a loop so that it needs few registers, which the common case would pay for.
fn one_crossing(u: i32, y: i32) -> vec4<f32> {
    let x = held_column(u);
    let down = displacement(DOWN, x, y).x;
    var weights = taps(vec4(down));
    var sum = vec4(0.0);
    for (var tap = -2; tap < 4; tap++) {
        sum += weights[0] * source_pixel(x, y + i32(floor(down)) + tap);
        weights = rotated(weights);
    }
    return sum;
}

// The same for the four rows from y down, with a column of the matrix for each. They nearly always
// have the same whole displacement, and so share most of their samples.
fn strip_crossings(u: i32, y: i32) -> mat4x4<f32> {
    let x = held_column(u);
    let down = displacement(DOWN, x, y);
    if any(floor(down) != floor(down.xxxx)) {
        var found: mat4x4<f32>;
        for (var lane = 0; lane < 4; lane++) {
            found = mat4x4(found[1], found[2], found[3], one_crossing(u, y + lane));
        }
        return found;
    }
    let top = y + i32(floor(down.x)) - 2;
    return transpose(filtered_strip(x, top, taps(down)));
}

// Where one row of crossings is in shared memory.
struct SharedRow {
    // The frame's column that it starts with.
    first_column: i32,
    // The index of that column in `crossings`.
    start: i32,
}

// The channels of a pixel in the canvas's row y, whose taps start at the frame's column `left`.
fn filter_across(left: i32, y: i32, across: f32, held: SharedRow) -> vec4<f32> {
    var weights = taps(vec4(across));
    if left >= held.first_column && left + 6 <= held.first_column + COLUMNS {
        let i = held.start + left - held.first_column;
        return weights[0] * crossings[i]
            + weights[1] * crossings[i + 1]
            + weights[2] * crossings[i + 2]
            + weights[3] * crossings[i + 3]
            + weights[4] * crossings[i + 4]
            + weights[5] * crossings[i + 5];
    }
    var sum = vec4(0.0);
    for (var tap = 0; tap < 6; tap++) {
        sum += weights[0] * one_crossing(left + tap, y);
        weights = rotated(weights);
    }
    return sum;
}

// This is 1 for a position among `len` pixels, and falls to 0 within one pixel beyond them.
fn inside(position: f32, len: i32) -> f32 {
    return saturate(min(position + 1.0, f32(len) - position));
}

// Computes and writes the pixel at (x, y), whose displacement across is `across`.
fn make_pixel(x: i32, y: i32, across: f32, held: SharedRow) {
    let nearest_column = x + i32(floor(across));
    let value = filter_across(nearest_column - 2, y, across, held);
    let at = place(job.out, x, y);
    out[at] = value.x;
    if job.out.channels >= 3 {
        out[at + job.out.width] = value.y;
        out[at + 2 * job.out.width] = value.z;
    }
    if (job.out.channels & 1) == 0 {
        let size = frame_size();
        let down = displacement(DOWN, clamp(nearest_column, 0, size.x - 1), y).x;
        let within = inside(f32(x) + across, size.x) * inside(f32(y) + down, size.y);
        out[at + (job.out.channels - 1) * job.out.width] = saturate(value.w) * within;
    }
}

fn run(group: vec2<i32>, thread: i32) {
    let own_column = thread & (COLUMNS - 1);
    let own_strip = thread >> 7u;
    let left = job.region_start.x + group.x * PIXELS;
    let x = left + own_column;
    let y = job.region_start.y + 8 * group.y + 4 * own_strip;

    // The taps start 2 columns to the left. One more lets the four rows start a little apart.
    let first_column = left + i32(floor(displacement(ACROSS, left, y).x)) - 3;
    let found = strip_crossings(first_column + own_column, y);
    crossings[thread] = found[0];
    crossings[thread + THREADS] = found[1];
    crossings[thread + 2 * THREADS] = found[2];
    crossings[thread + 3 * THREADS] = found[3];
    var across = displacement(ACROSS, min(x, job.region_end.x - 1), y);
    workgroupBarrier();

    if own_column < PIXELS && x < job.region_end.x {
        for (var lane = 0; lane < min(4, job.region_end.y - y); lane++) {
            let held = SharedRow(first_column, thread - own_column + lane * THREADS);
            make_pixel(x, y + lane, across.x, held);
            across = across.yzwx;
        }
    }
}
