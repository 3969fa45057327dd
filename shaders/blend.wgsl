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

fn held(at: i32) -> f32 {
    if job.first != 0u {
        return 0.0;
    }
    return out[at];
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
    var total = held(extras);
    var share = 0.0;
    if weight > NEGLIGIBLE * total {
        total += weight;
        share = weight / total;
    } else if job.first == 0u {
        return;
    }
    for (var k = 0; k < colours; k++) {
        let mean = held(at + k * job.out.width);
        out[at + k * job.out.width] = mean + share * (a[value + k * job.a.width] - mean);
    }
    out[extras] = total;
    out[extras + job.out.width] = held(extras + job.out.width) * (1.0 - share) * (1.0 - share) + share * share;
    if job.out.channels > colours + 2 {
        let mean = held(extras + 2 * job.out.width);
        out[extras + 2 * job.out.width] = mean + share * (job.index - mean);
    }
}
