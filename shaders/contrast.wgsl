// The mean square of the colours of `a`, less `b` doubled in size if that is on.

struct Params {
    colours: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn run(x: i32, y: i32) {
    let next = select(0, 1, params.colours == 3u);
    let at = places(job.a, x, y);
    var red = four_a(at);
    var green = four_a(at + next * job.a.width);
    var blue = four_a(at + 2 * next * job.a.width);
    if job.b.channels > 0 {
        red -= doubled(0, x, y);
        green -= doubled(next, x, y);
        blue -= doubled(2 * next, x, y);
    }
    store_four(places(job.out, x, y), y, (red * red + green * green + blue * blue) * (1.0 / 3.0));
}
