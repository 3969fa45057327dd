// A running mean of `a` along one axis.

struct Params {
    radius: i32,
    rim: f32,
    axis: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn run(x: i32, y: i32) {
    let reach = params.radius + 1;
    let share = 1.0 / (2.0 * (f32(params.radius) + params.rim) + 1.0);
    let along = select(vec2(0, 1), vec2(1, 0), params.axis == 0u);
    for (var channel = 0; channel < job.out.channels; channel++) {
        var sum = 0.0;
        for (var k = -reach; k <= reach; k++) {
            let value = a[place(job.a, x + k * along.x, y + k * along.y) + channel * job.a.width];
            sum += select(share, params.rim * share, abs(k) == reach) * value;
        }
        out[place(job.out, x, y) + channel * job.out.width] = sum;
    }
}
