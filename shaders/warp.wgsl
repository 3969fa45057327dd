// Lanczos-3 in two passes, through the mesh in `b`. For each of its rows, a workgroup first filters the frame's
// columns down into shared memory, and then along them.

struct Params {
    // The frame's size.
    size: vec2<i32>,
}

@group(0) @binding(1) var<uniform> params: Params;

// Of a row's threads, this many have a pixel; the rest leave room for the taps and for a tenth of magnification.
const COLUMNS = 128;
const PIXELS = 112;
const ROWS = 8;

var<workgroup> lines: array<vec4<f32>, THREADS>;

struct Taps {
    // Taps 0, 1 and 2; and 5, 4 and 3.
    near: vec3<f32>,
    far: vec3<f32>,
}

fn taps(f: f32) -> Taps {
    let t = f - 0.5;
    let bump = f * (1.0 - f);
    let even = vec3(0.097954, -0.543454, 0.4455) + vec3(0.029413, 0.107163, -0.136576) * (t * t);
    let odd = t * (vec3(-0.255133, 0.723316, -1.344049) + vec3(0.200011, -0.427312, 0.714242) * (t * t));
    return Taps(vec3(0.0, 0.0, 1.0 - f) + bump * (even + odd), vec3(0.0, 0.0, f) + bump * (even - odd));
}

fn displacement(channel: i32, x: i32, y: i32) -> f32 {
    let above = place(job.b, x >> 5u, y >> 5u) + channel * job.b.width;
    let below = above + 2 * job.b.width;
    let top = vec2(b[above], b[above + 1]);
    let nodes = top + f32(y & 31) / 32.0 * (vec2(b[below], b[below + 1]) - top);
    return nodes.x + f32(x & 31) / 32.0 * (nodes.y - nodes.x);
}

fn pixel(offset: i32, y: i32) -> vec4<f32> {
    let at = row(job.a, y) + offset;
    var value = vec4(a[at], 0.0, 0.0, 0.0);
    if job.a.channels >= 3 {
        value = vec4(value.x, a[at + job.a.width], a[at + 2 * job.a.width], 0.0);
    }
    if (job.a.channels & 1) == 0 {
        value.w = a[at + (job.a.channels - 1) * job.a.width];
    }
    return value;
}

// The frame where canvas row y crosses its column u.
fn crossing(u: i32, y: i32) -> vec4<f32> {
    let offset = column(job.a, u);
    let d = displacement(1, job.a.x0 + offset, y);
    let w = taps(d - floor(d));
    let top = y + i32(floor(d)) - 2;
    return w.near.x * pixel(offset, top) + w.near.y * pixel(offset, top + 1) + w.near.z * pixel(offset, top + 2)
        + w.far.z * pixel(offset, top + 3) + w.far.y * pixel(offset, top + 4) + w.far.x * pixel(offset, top + 5);
}

fn inside(at: f32, len: i32) -> f32 {
    return saturate(min(at + 1.0, f32(len) - at));
}

fn finish(x: i32, y: i32, first: i32, start: i32) {
    let d = displacement(0, x, y);
    let w = taps(d - floor(d));
    let left = x + i32(floor(d)) - 2;
    var value = vec4(0.0);
    if left >= first && left + 6 <= first + COLUMNS {
        let i = start + left - first;
        value = w.near.x * lines[i] + w.near.y * lines[i + 1] + w.near.z * lines[i + 2]
            + w.far.z * lines[i + 3] + w.far.y * lines[i + 4] + w.far.x * lines[i + 5];
    } else {
        for (var k = 0; k < 6; k++) {
            value += select(w.near, w.far, k > 2)[min(k, 5 - k)] * crossing(left + k, y);
        }
    }
    let at = place(job.out, x, y);
    out[at] = value.x;
    if job.out.channels >= 3 {
        out[at + job.out.width] = value.y;
        out[at + 2 * job.out.width] = value.z;
    }
    if (job.out.channels & 1) == 0 {
        let down = displacement(1, clamp(left + 2, 0, params.size.x - 1), y);
        let within = inside(f32(x) + d, params.size.x) * inside(f32(y) + down, params.size.y);
        out[at + (job.out.channels - 1) * job.out.width] = saturate(value.w) * within;
    }
}

fn run(group: vec2<i32>, thread: i32) {
    let lane = thread & (COLUMNS - 1);
    let x0 = job.region.x + group.x * PIXELS;
    for (var step = 0; step < ROWS; step += THREADS / COLUMNS) {
        let wanted = job.region.y + group.y * ROWS + step + (thread >> 7u);
        let y = min(wanted, job.region.w - 1);
        let first = x0 + i32(floor(displacement(0, x0, y))) - 2;
        lines[thread] = crossing(first + lane, y);
        workgroupBarrier();
        if lane < PIXELS && x0 + lane < job.region.z && wanted == y {
            finish(x0 + lane, y, first, thread - lane);
        }
        workgroupBarrier();
    }
}
