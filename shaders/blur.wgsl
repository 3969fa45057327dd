// An exact separable blur of `a`, or of its mean square. A workgroup shares a 32 x 32 square and its border.

struct Params {
    taps: array<vec4<f32>, 3>,
    radius: i32,
    squared: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

const SIDE = 32;
const SPAN = SIDE + 2 * 8;

var<workgroup> square: array<f32, SPAN * SPAN>;
var<workgroup> across: array<f32, SPAN * SIDE>;

fn input(channel: i32, x: i32, y: i32) -> f32 {
    let at = place(job.a, x, y);
    if params.squared == 0u {
        return a[at + channel * job.a.width];
    }
    var sum = a[at] * a[at];
    if params.squared == 3u {
        sum = (sum + a[at + job.a.width] * a[at + job.a.width] + a[at + 2 * job.a.width] * a[at + 2 * job.a.width]) / 3.0;
    }
    return sum;
}

fn tap(distance: i32) -> f32 {
    return params.taps[distance >> 2u][distance & 3];
}

fn run(group: vec2<i32>, thread: i32) {
    let corner = job.region.xy + group * SIDE;
    let radius = params.radius;
    let span = SIDE + 2 * radius;
    let lane = thread & (SIDE - 1);
    for (var channel = 0; channel < job.out.channels; channel++) {
        for (var y = thread >> 5u; y < span; y += THREADS / SIDE) {
            for (var x = lane; x < span; x += SIDE) {
                square[y * SPAN + x] = input(channel, corner.x - radius + x, corner.y - radius + y);
            }
        }
        workgroupBarrier();
        for (var y = thread >> 5u; y < span; y += THREADS / SIDE) {
            let centre = y * SPAN + lane + radius;
            var sum = tap(0) * square[centre];
            for (var k = 1; k <= radius; k++) {
                sum += tap(k) * (square[centre - k] + square[centre + k]);
            }
            across[y * SIDE + lane] = sum;
        }
        workgroupBarrier();
        for (var y = thread >> 5u; y < SIDE; y += THREADS / SIDE) {
            let centre = (y + radius) * SIDE + lane;
            var sum = tap(0) * across[centre];
            for (var k = 1; k <= radius; k++) {
                sum += tap(k) * (across[centre - k * SIDE] + across[centre + k * SIDE]);
            }
            if all(corner + vec2(lane, y) < job.region.zw) {
                out[place(job.out, corner.x + lane, corner.y + y) + channel * job.out.width] = sum;
            }
        }
    }
}
