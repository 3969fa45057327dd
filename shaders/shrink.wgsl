// Fades the blended detail `a` where its energy `b` is no more than the noise left at the brightness of `c`.

struct Params {
    noise: vec4<f32>,
}

@group(0) @binding(1) var<uniform> params: Params;

const LEAST_ENERGY = 1e-14;

fn run(x: i32, y: i32) {
    let colours = job.out.channels;
    let coarse = place(job.c, x >> 1u, y >> 1u);
    let next = select(0, job.c.width, colours == 3);
    let brightness = (c[coarse] + c[coarse + next] + c[coarse + 2 * next]) * (1.0 / 3.0);
    let blended = place(job.a, x, y);
    let noise = noise_energy(params.noise, vec4(brightness)).x * a[blended + (colours + 1) * job.a.width];
    let kept = max(1.0 - noise / max(b[place(job.b, x, y)], LEAST_ENERGY), 0.0);
    for (var k = 0; k < colours; k++) {
        out[place(job.out, x, y) + k * job.out.width] = a[blended + k * job.a.width] * kept;
    }
}
