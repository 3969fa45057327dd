// a + scale * b.

struct Params {
    scale: f32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn run(x: i32, y: i32) {
    for (var k = 0; k < job.out.channels; k++) {
        let sum = a[place(job.a, x, y) + k * job.a.width] + params.scale * b[place(job.b, x, y) + k * job.b.width];
        out[place(job.out, x, y) + k * job.out.width] = sum;
    }
}
