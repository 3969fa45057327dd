// Lays the near surface `a` over the far one `b`, having taken the near one's blur off it, as the guide says.

struct Params {
    guide_scale: f32,
    offset: f32,
    power: f32,
}

@group(0) @binding(1) var<uniform> params: Params;

const SENSITIVITY = 1;
const POSSIBLE = 2;
const HIDDEN = 3;
const COLOURS = 4;
const EDGE = vec2(0.3, 0.6);
const DARKEST = 1e-3;
const LEAST_LEFT = 0.1;

fn run(x: i32, y: i32) {
    let colours = (job.c.channels - COLOURS) / 2;
    let near = place(job.a, x, y);
    let at = place(job.out, x, y);
    let scale = params.guide_scale;
    var squares = 0.0;
    for (var k = 0; k < colours; k++) {
        let apart = a[near + k * job.a.width] - guide(COLOURS + k, scale, x, y);
        squares += apart * apart;
    }
    let difference = sqrt(squares / f32(colours)) * guide(SENSITIVITY, scale, x, y);
    let opacity = smoothstep(EDGE.x, EDGE.y, difference) * guide(POSSIBLE, scale, x, y);
    let passed = 1.0 - guide(HIDDEN, scale, x, y);
    for (var k = 0; k < colours; k++) {
        let light = pow(max(b[place(job.b, x, y) + k * job.b.width] + params.offset, DARKEST), params.power);
        let unveiled = max((light - guide(COLOURS + colours + k, scale, x, y)) / passed, LEAST_LEFT * light);
        let clear = pow(unveiled, 1.0 / params.power) - params.offset;
        out[at + k * job.out.width] = clear + opacity * (a[near + k * job.a.width] - clear);
    }
    if job.out.channels > colours {
        out[at + colours * job.out.width] = a[near + colours * job.a.width];
    }
}
