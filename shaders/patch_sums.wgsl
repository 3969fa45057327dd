// The alignment's sums over each 16 x 16 patch of `a` and `b`. A workgroup takes a patch, four pixels a thread.

const SUMS = 36;

fn mean(x: i32, y: i32) -> f32 {
    return 0.5 * (a[place(job.a, x, y)] + b[place(job.b, x, y)]);
}

fn run(group: vec2<i32>, thread: i32) {
    let corner = (job.region.xy + group) * 16;
    let centre = mean(corner.x + 8, corner.y + 8);
    var sums: array<f32, SUMS>;
    for (var i = thread; i < 256; i += THREADS) {
        let x = corner.x + (i & 15);
        let y = corner.y + (i >> 4u);
        let within = x < job.a.x0 + job.a.width && y < job.a.y0 + job.a.height;
        let covered = a[place(job.a, x, y) + job.a.width] * b[place(job.b, x, y) + job.b.width];
        let weight = select(0.0, max(4.0 * covered - 3.0, 0.0), within);
        let around = vec4(mean(x - 1, y), mean(x + 1, y), mean(x, y - 1), mean(x, y + 1));
        let curvature = (around.x + around.y) + (around.z + around.w) - 4.0 * mean(x, y);
        var features = array(
            0.5 * (around.y - around.x),
            0.5 * (around.w - around.z),
            curvature,
            mean(x, y) - centre,
            1.0,
            curvature * (f32(i & 15) - 7.5) * 0.125,
            curvature * (f32(i >> 4u) - 7.5) * 0.125,
            b[place(job.b, x, y)] - a[place(job.a, x, y)],
        );
        var next = 0;
        for (var j = 0; j < 8; j++) {
            for (var k = j; k < 8; k++) {
                sums[next] += weight * features[j] * features[k];
                next++;
            }
        }
    }
    let sum = reduce(&sums, thread);
    if thread < SUMS {
        out[place(job.out, job.region.x + group.x, job.region.y + group.y) + thread * job.out.width] = sum;
    }
}
