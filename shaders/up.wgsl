// `a`, plus `scale` times `b` doubled in size.

struct Params {
    scale: f32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn weights(v: i32) -> vec3<f32> {
    return select(vec3(0.0, 0.5, 0.5), vec3(0.125, 0.75, 0.125), (v & 1) == 0);
}

fn line(start: i32, columns: vec3<i32>) -> vec3<f32> {
    return vec3(b[start + columns.x], b[start + columns.y], b[start + columns.z]);
}

fn run(x: i32, y: i32) {
    let columns = clamp((x >> 1u) - job.b.x0 + vec3(-1, 0, 1), vec3(0), vec3(job.b.width - 1));
    var rows = vec3(row(job.b, (y >> 1u) - 1), row(job.b, y >> 1u), row(job.b, (y >> 1u) + 1));
    let down = weights(y) * params.scale;
    let across = weights(x);
    let fine = place(job.a, x, y);
    let at = place(job.out, x, y);
    for (var k = 0; k < job.out.channels; k++) {
        let coarse = down.x * line(rows.x, columns) + down.y * line(rows.y, columns) + down.z * line(rows.z, columns);
        out[at + k * job.out.width] = a[fine + k * job.a.width] + dot(across, coarse);
        rows += vec3(job.b.width);
    }
}
