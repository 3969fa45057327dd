// Keeps the least and greatest value of each colour of `a`, and its greatest coverage.

fn run(x: i32, y: i32) {
    let colours = i32(params.colours);
    let value = place(job.a, x, y);
    let at = place(job.out, x, y);
    let first = job.first != 0u;
    var covered = 1.0;
    if job.out.channels > colours {
        covered = a[value + colours * job.a.width];
        out[at + colours * job.out.width] = max(select(out[at + colours * job.out.width], 0.0, first), covered);
    }
    for (var k = 0; k < colours; k++) {
        let before = select(out[at + k * job.out.width], (CODES - 1.0) * CODES, first);
        let held = bounds(before);
        let code = clamp((a[value + k * job.a.width] + 0.5) * STEPS, 0.0, CODES - 1.0);
        let after = select(before, min(held.x, floor(code)) * CODES + max(held.y, ceil(code)), covered > 0.0);
        // Most frames widen nothing.
        if first || after != before {
            out[at + k * job.out.width] = after;
        }
    }
}
