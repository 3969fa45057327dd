// Adds `a` to a running mean, with weight `b` or by its own coverage, through the gate that the guide sets.

struct Params {
    colours: u32,
    gate: u32,
    guide_scale: f32,
    width: f32,
}

@group(0) @binding(1) var<uniform> params: Params;

const GATE_OPEN = 0u;
const GATE_BEFORE = 1u;
const LAST_RESORT = 1e-9;
const NEGLIGIBLE = 1e-6;

fn gate(ahead: f32) -> f32 {
    if params.gate == GATE_BEFORE {
        return saturate(0.5 + 0.5 * ahead);
    }
    return max(1.0 - abs(ahead), 0.0) + LAST_RESORT / (1.0 + ahead * ahead * ahead * ahead);
}

fn run(x: i32, y: i32) {
    let colours = i32(params.colours);
    let value = place(job.a, x, y);
    var weight = 1.0;
    if job.b.channels > 0 {
        weight = b[place(job.b, x, y)];
    } else if job.a.channels > colours {
        weight = a[value + colours * job.a.width] * a[value + colours * job.a.width];
    }
    if params.gate != GATE_OPEN {
        weight *= gate((guide(0, params.guide_scale, x, y) - job.index) / params.width);
    }
    weight *= job.trust;

    let at = place(job.out, x, y);
    let extras = at + colours * job.out.width;
    let first = job.first != 0u;
    var total = select(out[extras], 0.0, first);
    let matters = weight > NEGLIGIBLE * total;
    if !matters && !first {
        return;
    }
    total += select(0.0, weight, matters);
    let share = select(0.0, weight / total, matters);
    let mean = select(pixel_out(at, colours), vec4(0.0), first);
    let held = select(pixel_out(extras + job.out.width, job.out.channels - colours - 1).xy, vec2(0.0), first);
    store(at, colours, mean + share * (pixel_a(value, colours) - mean));
    let squares = held.x * (1.0 - share) * (1.0 - share) + share * share;
    store(extras, job.out.channels - colours, vec4(total, squares, held.y + share * (job.index - held.y), 0.0));
}
