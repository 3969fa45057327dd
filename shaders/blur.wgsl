// An exact separable blur of `a`, plus `b` if that is on. A workgroup filters its columns down into shared memory,
// and then along them.

struct Params {
    taps: array<vec4<f32>, 3>,
    radius: i32,
    coarser: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

const THREADS = 256;
const WIDEST = 8;
const COLUMNS = 128;

var<workgroup> lines: array<vec4<f32>, THREADS>;

// The sums are written out for two radii, since a loop over the taps costs more than the taps do.
const NARROW = 5;

fn down(offset: i32, y: i32) -> vec4<f32> {
    let taps = params.taps;
    let above = four_a(rows(job.a, y - 4 + FOUR) + offset);
    let own = four_a(rows(job.a, y + FOUR) + offset);
    let below = four_a(rows(job.a, y + 4 + FOUR) + offset);
    let fifth = four_a(rows(job.a, y + vec4(-5, -5, 8, 8)) + offset);
    var sum = taps[0].x * own
        + taps[0].y * (vec4(above.w, own.xyz) + vec4(own.yzw, below.x))
        + taps[0].z * (vec4(above.zw, own.xy) + vec4(own.zw, below.xy))
        + taps[0].w * (vec4(above.yzw, own.x) + vec4(own.w, below.xyz))
        + taps[1].x * (above + below)
        + taps[1].y * (vec4(fifth.x, above.xyz) + vec4(below.yzw, fifth.z));
    if params.radius > NARROW {
        let top = four_a(rows(job.a, y - 8 + FOUR) + offset);
        let bottom = four_a(rows(job.a, y + 8 + FOUR) + offset);
        sum += taps[1].z * (vec4(top.zw, above.xy) + vec4(below.zw, bottom.xy))
            + taps[1].w * (vec4(top.yzw, above.x) + vec4(below.w, bottom.xyz))
            + taps[2].x * (top + bottom);
    }
    return sum;
}

fn pair(at: i32, distance: i32) -> vec4<f32> {
    return lines[at - distance] + lines[at + distance];
}

fn along(at: i32) -> vec4<f32> {
    let taps = params.taps;
    var sum = taps[0].x * lines[at] + taps[0].y * pair(at, 1) + taps[0].z * pair(at, 2) + taps[0].w * pair(at, 3)
        + taps[1].x * pair(at, 4) + taps[1].y * pair(at, 5);
    if params.radius > NARROW {
        sum += taps[1].z * pair(at, 6) + taps[1].w * pair(at, 7) + taps[2].x * pair(at, 8);
    }
    return sum;
}

fn base(channel: i32, x: i32, y: i32) -> vec4<f32> {
    if job.b.channels == 0 {
        return vec4(0.0);
    }
    if params.coarser != 0u {
        return doubled(channel, x, y);
    }
    return four_b(places(job.b, x, y) + channel * job.b.width);
}

fn run(group: vec2<i32>, thread: i32) {
    let lane = thread & (COLUMNS - 1);
    let x = job.region.x + group.x * (COLUMNS - 2 * WIDEST) + lane - WIDEST;
    let y = job.region.y + 8 * group.y + 4 * (thread >> 7u);
    for (var k = 0; k < job.out.channels; k++) {
        let under = base(k, x, y);
        workgroupBarrier();
        lines[thread] = down(column(job.a, x) + k * job.a.width, y);
        workgroupBarrier();
        if lane >= WIDEST && lane < COLUMNS - WIDEST && all(vec2(x, y) < job.region.zw) {
            store_four(places(job.out, x, y) + k * job.out.width, y, under + along(thread));
        }
    }
}
