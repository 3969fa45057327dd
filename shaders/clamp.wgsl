// Holds `a` to the range `b`, and passes on its coverage.

fn run(x: i32, y: i32) {
    let colours = i32(params.colours);
    let range = place(job.b, x, y);
    let at = place(job.out, x, y);
    for (var k = 0; k < colours; k++) {
        let both = b[range + k * job.b.width];
        let codes = vec2(floor(both * (1.0 / CODES)), both - floor(both * (1.0 / CODES)) * CODES);
        let limits = codes * (1.0 / STEPS) - 0.5;
        var v = a[place(job.a, x, y) + k * job.a.width];
        v = select(v, max(v, limits.x), codes.x > 0.0);
        v = select(v, min(v, limits.y), codes.y < CODES - 1.0);
        out[at + k * job.out.width] = select(v, 0.0, codes.x > codes.y);
    }
    if job.out.channels > colours {
        out[at + colours * job.out.width] = b[range + colours * job.b.width];
    }
}
