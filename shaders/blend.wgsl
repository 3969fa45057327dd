// Adds `a`, less `b` doubled if that is on, to a running mean. The weight comes from the energy `d` and the coverage,
// through the gate that the guide `c` sets.

struct Params {
    noise: vec4<f32>,
    glare: f32,
    squarings: u32,
    colours: u32,
    gate: u32,
    guide_scale: f32,
    width: f32,
}

@group(0) @binding(1) var<uniform> params: Params;

const SCALE = 2e4;
const LEAST = 1e-4;
const MOST = 2e4;
const GATE_OPEN = 0u;
const GATE_BEFORE = 1u;
const LAST_RESORT = 1e-9;
const NEGLIGIBLE = 1e-6;

fn brightness(x: i32, y: i32) -> vec4<f32> {
    let next = select(0, 1, params.colours == 3u);
    if job.b.channels == 0 {
        let at = places(job.a, x, y);
        return (four_a(at) + four_a(at + next * job.a.width) + four_a(at + 2 * next * job.a.width)) * (1.0 / 3.0);
    }
    let at = rows(job.b, (y + FOUR) >> vec4(1u)) + column(job.b, x >> 1u);
    return (four_b(at) + four_b(at + next * job.b.width) + four_b(at + 2 * next * job.b.width)) * (1.0 / 3.0);
}

fn weigh(x: i32, y: i32) -> vec4<f32> {
    var covered = vec4(1.0);
    if job.a.channels > i32(params.colours) {
        covered = four_a(places(job.a, x, y) + i32(params.colours) * job.a.width);
    }
    if job.d.channels == 0 {
        return covered * covered;
    }
    let at = places(job.d, x, y);
    let light = brightness(x, y);
    let energy = vec4(d[at.x], d[at.y], d[at.z], d[at.w]) + noise_energy(params.noise, light);
    let scaled = min(energy * (SCALE / (1.0 + params.glare * max(light, vec4(0.0)))), vec4(MOST));
    var weight = max(scaled * (covered * covered), vec4(LEAST));
    weight = select(weight, weight * weight, params.squarings > 0u);
    weight = select(weight, weight * weight, params.squarings > 1u);
    return select(weight, weight * weight, params.squarings > 2u);
}

fn gate(x: i32, y: i32) -> f32 {
    let ahead = (guide(0, params.guide_scale, x, y) - job.index) / params.width;
    if params.gate == GATE_BEFORE {
        return saturate(0.5 + 0.5 * ahead);
    }
    return max(1.0 - abs(ahead), 0.0) + LAST_RESORT / (1.0 + ahead * ahead * ahead * ahead);
}

// What the accumulator holds.
fn held(at: vec4<i32>) -> vec4<f32> {
    return select(vec4(out[at.x], out[at.y], out[at.z], out[at.w]), vec4(0.0), job.first != 0u);
}

fn run(x: i32, y: i32) {
    let colours = i32(params.colours);
    let at = places(job.out, x, y);
    let extras = at + colours * job.out.width;
    let before = held(extras);
    var weight = weigh(x, y) * job.trust;
    if params.gate != GATE_OPEN {
        weight *= vec4(gate(x, y), gate(x, y + 1), gate(x, y + 2), gate(x, y + 3));
    }
    let matters = weight > NEGLIGIBLE * before;
    if !any(matters) && job.first == 0u {
        return;
    }
    let squares = held(extras + job.out.width);
    let total = select(before, before + weight, matters);
    let share = select(vec4(0.0), weight / total, matters);
    store_four(extras, y, total);
    for (var k = 0; k < colours; k++) {
        let mean = held(at + k * job.out.width);
        var value = four_a(places(job.a, x, y) + k * job.a.width);
        if job.b.channels > 0 {
            value -= doubled(k, x, y);
        }
        store_four(at + k * job.out.width, y, mean + share * (value - mean));
    }
    store_four(extras + job.out.width, y, squares * (1.0 - share) * (1.0 - share) + share * share);
    if job.out.channels > colours + 2 {
        let index = held(extras + 2 * job.out.width);
        store_four(extras + 2 * job.out.width, y, index + share * (job.index - index));
    }
}
