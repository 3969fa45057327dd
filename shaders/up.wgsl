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

fn enlarged(rows: vec3<i32>, columns: vec3<i32>, down: vec3<f32>, across: vec3<f32>) -> f32 {
    return dot(across, down.x * line(rows.x, columns) + down.y * line(rows.y, columns) + down.z * line(rows.z, columns));
}

fn run(x: i32, y: i32) {
    let fine = pixel_a(place(job.a, x, y), job.out.channels);
    let columns = clamp((x >> 1u) - job.b.x0 + vec3(-1, 0, 1), vec3(0), vec3(job.b.width - 1));
    let rows = vec3(row(job.b, (y >> 1u) - 1), row(job.b, y >> 1u), row(job.b, (y >> 1u) + 1));
    let down = weights(y) * params.scale;
    let across = weights(x);
    var coarse = vec4(enlarged(rows, columns, down, across));
    if job.out.channels > 1 {
        coarse.y = enlarged(rows + job.b.width, columns, down, across);
        coarse.z = enlarged(rows + min(2, job.out.channels - 1) * job.b.width, columns, down, across);
    }
    if job.out.channels > 3 {
        coarse.w = enlarged(rows + 3 * job.b.width, columns, down, across);
    }
    store(place(job.out, x, y), job.out.channels, fine + coarse);
}
