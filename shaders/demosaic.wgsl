// A Bayer mosaic to working values. A workgroup shares the light and the green of a 32 x 32 square and its border.

const THREADS = 256;
const SIDE = 32;
const BORDER = 3;
const SPAN = SIDE + 2 * BORDER;
const FLAT = 1e-6;

var<workgroup> light: array<f32, SPAN * SPAN>;
var<workgroup> green: array<f32, SPAN * SPAN>;

fn site(at: vec2<i32>) -> i32 {
    return (at.y & 1) * 2 + (at.x & 1);
}

// Green from five sites in a line, and how rough that line is.
fn estimate(i: i32, stride: i32) -> vec2<f32> {
    let bend = 2.0 * light[i] - light[i - 2 * stride] - light[i + 2 * stride];
    let gradient = abs(light[i - stride] - light[i + stride]) + abs(bend);
    return vec2(0.5 * (light[i - stride] + light[i + stride]) + 0.25 * bend, gradient * gradient + FLAT);
}

fn excess(i: i32) -> f32 {
    return light[i] - green[i];
}

// How far red (0) or blue (2) lies above green.
fn difference(colour: u32, at: vec2<i32>, i: i32) -> f32 {
    if params.colours[site(at)] == colour {
        return excess(i);
    }
    if params.colours[site(at) ^ 1] == colour {
        return 0.5 * (excess(i - 1) + excess(i + 1));
    }
    if params.colours[site(at) ^ 2] == colour {
        return 0.5 * (excess(i - SPAN) + excess(i + SPAN));
    }
    return 0.25 * (excess(i - SPAN - 1) + excess(i - SPAN + 1) + excess(i + SPAN - 1) + excess(i + SPAN + 1));
}

fn run(group: vec2<i32>, thread: i32) {
    let corner = job.region.xy + group * SIDE - BORDER;
    let last = params.grids[0].size - 1;
    for (var i = thread; i < SPAN * SPAN; i += THREADS) {
        let at = min(corner + vec2(i % SPAN, i / SPAN), job.region.zw + BORDER - 1);
        let mirrored = clamp(last - abs(last - abs(at)), vec2(0), last);
        light[i] = (native(mirrored.x, mirrored.y, 0) - params.black[site(at)]) * params.scale[site(at)];
    }
    workgroupBarrier();
    for (var k = thread; k < (SIDE + 2) * (SIDE + 2); k += THREADS) {
        let cell = vec2(k % (SIDE + 2), k / (SIDE + 2)) + BORDER - 1;
        let i = cell.y * SPAN + cell.x;
        let across = estimate(i, 1);
        let down = estimate(i, SPAN);
        let blended = across.x + (down.x - across.x) * across.y / (across.y + down.y);
        green[i] = select(blended, light[i], params.colours[site(corner + cell)] == 1u);
    }
    workgroupBarrier();
    for (var k = thread; k < SIDE * SIDE; k += THREADS) {
        let cell = vec2(k % SIDE, k / SIDE) + BORDER;
        let i = cell.y * SPAN + cell.x;
        let at = corner + cell;
        if all(at < job.region.zw) {
            store_pixel(at.x, at.y, green[i] + vec3(difference(0u, at, i), 0.0, difference(2u, at, i)), 1.0);
        }
    }
}
