// `a`, plus `scale` times `b` doubled in size.

struct Params {
    scale: f32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn run(x: i32, y: i32) {
    for (var k = 0; k < job.out.channels; k++) {
        let sum = four_a(places(job.a, x, y) + k * job.a.width) + params.scale * doubled(k, x, y);
        store_four(places(job.out, x, y) + k * job.out.width, y, sum);
    }
}
