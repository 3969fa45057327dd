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
    if params.squared == 3u {
        let value = vec3(a[at], a[at + job.a.width], a[at + 2 * job.a.width]);
        return dot(value, value) * (1.0 / 3.0);
    }
    let value = a[at + channel * job.a.width];
    return select(value, value * value, params.squared != 0u);
}

fn in_square(at: i32, distance: i32) -> f32 {
    return square[at - distance] + square[at + distance];
}

fn in_across(at: i32, distance: i32) -> f32 {
    return across[at - distance * SIDE] + across[at + distance * SIDE];
}

fn run(group: vec2<i32>, thread: i32) {
    let corner = job.region.xy + group * SIDE;
    // The sums are written out for two radii, since a loop over the taps costs more than the taps do.
    let wide = params.radius > 5;
    let border = select(5, 8, wide);
    let span = SIDE + 2 * border;
    let lane = thread & (SIDE - 1);
    let taps = params.taps;
    let far = vec3(taps[1].zw, taps[2].x);
    for (var channel = 0; channel < job.out.channels; channel++) {
        for (var i = thread; i < span * span; i += THREADS) {
            let y = select(i / 42, i / 48, wide);
            square[i] = input(channel, corner.x - border + i - y * span, corner.y - border + y);
        }
        workgroupBarrier();
        for (var y = thread >> 5u; y < span; y += THREADS / SIDE) {
            let i = y * span + lane + border;
            var sum = dot(taps[0], vec4(square[i], in_square(i, 1), in_square(i, 2), in_square(i, 3)));
            sum += dot(taps[1].xy, vec2(in_square(i, 4), in_square(i, 5)));
            if wide {
                sum += dot(far, vec3(in_square(i, 6), in_square(i, 7), in_square(i, 8)));
            }
            across[y * SIDE + lane] = sum;
        }
        workgroupBarrier();
        for (var y = thread >> 5u; y < SIDE; y += THREADS / SIDE) {
            let i = (y + border) * SIDE + lane;
            var sum = dot(taps[0], vec4(across[i], in_across(i, 1), in_across(i, 2), in_across(i, 3)));
            sum += dot(taps[1].xy, vec2(in_across(i, 4), in_across(i, 5)));
            if wide {
                sum += dot(far, vec3(in_across(i, 6), in_across(i, 7), in_across(i, 8)));
            }
            if all(corner + vec2(lane, y) < job.region.zw) {
                out[place(job.out, corner.x + lane, corner.y + y) + channel * job.out.width] = sum;
            }
        }
    }
}
