// The next pyramid level of `a`: every other sample after a 1-4-6-4-1 filter.

fn filtered(start: i32, centre: i32, beside: vec4<i32>) -> f32 {
    let outer = a[start + beside.x] + a[start + beside.w];
    return 0.0625 * outer + 0.25 * (a[start + beside.y] + a[start + beside.z]) + 0.375 * a[start + centre];
}

fn run(x: i32, y: i32) {
    let centre = column(job.a, 2 * x);
    let beside = clamp(2 * x - job.a.x0 + vec4(-2, -1, 1, 2), vec4(0), vec4(job.a.width - 1));
    var middle = row(job.a, 2 * y);
    var rows = vec4(row(job.a, 2 * y - 2), row(job.a, 2 * y - 1), row(job.a, 2 * y + 1), row(job.a, 2 * y + 2));
    let at = place(job.out, x, y);
    for (var k = 0; k < job.out.channels; k++) {
        let outer = filtered(rows.x, centre, beside) + filtered(rows.w, centre, beside);
        let inner = filtered(rows.y, centre, beside) + filtered(rows.z, centre, beside);
        out[at + k * job.out.width] = 0.0625 * outer + 0.25 * inner + 0.375 * filtered(middle, centre, beside);
        middle += job.a.width;
        rows += vec4(job.a.width);
    }
}
