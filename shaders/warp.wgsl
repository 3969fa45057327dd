// Lanczos-3 in two passes, through the mesh in `b`. A workgroup filters the frame's columns down into shared memory,
// four rows a thread, and then along them.

struct Params {
    // The frame's size.
    size: vec2<i32>,
}

@group(0) @binding(1) var<uniform> params: Params;

const THREADS = 256;
// Of a row's threads, this many have a pixel; the rest leave room for the taps and for a tenth of magnification.
const COLUMNS = 128;
const PIXELS = 112;

// By row and column: up to three colours, and the coverage last.
var<workgroup> lines: array<vec4<f32>, 4 * THREADS>;

// The weights of the six taps, for each lane.
alias Taps = array<vec4<f32>, 6>;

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

// The mesh along one column of its nodes. Four rows lie in one cell or two.
fn between_nodes(at: vec4<i32>, y: i32) -> vec4<f32> {
    let nodes = vec3(b[at.x], b[at.y], b[at.z]);
    let next = (y & 31) + FOUR > vec4(31);
    let above = select(nodes.xxxx, nodes.yyyy, next);
    return above + vec4<f32>((y + FOUR) & vec4(31)) / 32.0 * (select(nodes.yyyy, nodes.zzzz, next) - above);
}

fn displacement(channel: i32, x: i32, y: i32) -> vec4<f32> {
    let at = places(job.b, x >> 5u, y >> 5u) + channel * job.b.width;
    let left = between_nodes(at, y);
    return left + f32(x & 31) / 32.0 * (between_nodes(at + 1, y) - left);
}

fn down(offset: i32, top: i32, w: Taps) -> vec4<f32> {
    let v = four_a(rows(job.a, top + FOUR) + offset);
    let u = four_a(rows(job.a, top + 4 + FOUR) + offset);
    let last = a[row(job.a, top + 8) + offset];
    return w[0] * v + w[1] * vec4(v.yzw, u.x) + w[2] * vec4(v.zw, u.xy) + w[3] * vec4(v.w, u.xyz) + w[4] * u
        + w[5] * vec4(u.yzw, last);
}

// The frame's channels where canvas row y crosses its column u. This serves the rare cases, and keeps to few registers.
fn crossing(u: i32, y: i32) -> vec4<f32> {
    let offset = column(job.a, u);
    let d = displacement(1, job.a.x0 + offset, y).x;
    var w = taps(vec4(d));
    var sum = vec4(0.0);
    for (var k = -2; k < 4; k++) {
        sum += w[0] * pixel_a(row(job.a, y + i32(floor(d)) + k) + offset, job.a.channels);
        w = Taps(w[1], w[2], w[3], w[4], w[5], w[0]);
    }
    return sum;
}

// The same for four rows from y down, which nearly always share a whole offset and so most of their samples.
fn crossings(u: i32, y: i32) -> mat4x4<f32> {
    let offset = column(job.a, u);
    let d = displacement(1, job.a.x0 + offset, y);
    var found: mat4x4<f32>;
    if any(floor(d) != floor(d.xxxx)) {
        for (var k = 0; k < 4; k++) {
            found = mat4x4(found[1], found[2], found[3], crossing(u, y + k));
        }
        return found;
    }
    let top = y + i32(floor(d.x)) - 2;
    let w = taps(d);
    let next = select(0, job.a.width, job.a.channels >= 3);
    found = mat4x4(down(offset, top, w), down(offset + next, top, w), down(offset + 2 * next, top, w), vec4(0.0));
    if (job.a.channels & 1) == 0 {
        found[3] = down(offset + (job.a.channels - 1) * job.a.width, top, w);
    }
    return transpose(found);
}

fn inside(at: f32, len: i32) -> f32 {
    return saturate(min(at + 1.0, f32(len) - at));
}

// Row k of the four from y down, at x. `line` is where the frame's column `first` is in shared memory.
fn along(x: i32, y: i32, k: i32, d: f32, first: i32, line: i32) {
    var w = taps(vec4(d));
    let left = x + i32(floor(d)) - 2;
    var value = vec4(0.0);
    if left >= first && left + 6 <= first + COLUMNS {
        let i = line + left - first;
        value = w[0] * lines[i] + w[1] * lines[i + 1] + w[2] * lines[i + 2] + w[3] * lines[i + 3]
            + w[4] * lines[i + 4] + w[5] * lines[i + 5];
    } else {
        for (var tap = 0; tap < 6; tap++) {
            value += w[0] * crossing(left + tap, y + k);
            w = Taps(w[1], w[2], w[3], w[4], w[5], w[0]);
        }
    }
    let at = place(job.out, x, y + k);
    out[at] = value.x;
    if job.out.channels >= 3 {
        out[at + job.out.width] = value.y;
        out[at + 2 * job.out.width] = value.z;
    }
    if (job.out.channels & 1) == 0 {
        let down = displacement(1, clamp(left + 2, 0, params.size.x - 1), y + k).x;
        let within = inside(f32(x) + d, params.size.x) * inside(f32(y + k) + down, params.size.y);
        out[at + (job.out.channels - 1) * job.out.width] = saturate(value.w) * within;
    }
}

fn run(group: vec2<i32>, thread: i32) {
    let lane = thread & (COLUMNS - 1);
    let x0 = job.region.x + group.x * PIXELS;
    let y = job.region.y + 8 * group.y + 4 * (thread >> 7u);
    // One column to spare lets the four rows start a little apart.
    let first = x0 + i32(floor(displacement(0, x0, y).x)) - 3;
    let values = crossings(first + lane, y);
    lines[thread] = values[0];
    lines[thread + THREADS] = values[1];
    lines[thread + 2 * THREADS] = values[2];
    lines[thread + 3 * THREADS] = values[3];
    var d = displacement(0, min(x0 + lane, job.region.z - 1), y);
    workgroupBarrier();
    if lane < PIXELS && x0 + lane < job.region.z {
        for (var k = 0; k < min(4, job.region.w - y); k++) {
            along(x0 + lane, y, k, d.x, first, thread - lane + k * THREADS);
            d = d.yzwx;
        }
    }
}
