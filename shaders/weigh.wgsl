// Sharpness energy `a` to a blending weight, by the brightness of `b` and the coverage in `c`.

struct Params {
    noise: vec4<f32>,
    glare: f32,
    power: u32,
    colours: u32,
    coarser: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

const SCALE = 2e4;
const LEAST = 1e-4;
const MOST = 2e4;

fn factor(bit: u32, value: f32) -> f32 {
    return select(value, 1.0, (params.power & bit) == 0u);
}

fn run(x: i32, y: i32) {
    let at = place(job.b, x >> params.coarser, y >> params.coarser);
    let next = select(0, job.b.width, params.colours == 3u);
    let brightness = (b[at] + b[at + next] + b[at + 2 * next]) * (1.0 / 3.0);
    let energy = a[place(job.a, x, y)] + noise_energy(params.noise, brightness);
    var v = min(energy * (SCALE / (1.0 + params.glare * max(brightness, 0.0))), MOST);
    if job.c.channels > 0 {
        let covered = c[place(job.c, x, y) + (job.c.channels - 1) * job.c.width];
        v *= covered * covered;
    }
    v = max(v, LEAST);
    let v2 = v * v;
    out[place(job.out, x, y)] = factor(1u, v) * factor(2u, v2) * factor(4u, v2 * v2) * factor(8u, (v2 * v2) * (v2 * v2));
}
