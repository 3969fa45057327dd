// The next pyramid level of `a`: every other sample after a 1-4-6-4-1 filter.

fn filtered(v0: vec4<f32>, v1: vec4<f32>, v2: vec4<f32>, v3: vec4<f32>, v4: vec4<f32>) -> vec4<f32> {
    return 0.0625 * (v0 + v4) + 0.25 * (v1 + v3) + 0.375 * v2;
}

fn across(channel: i32, x: i32, y: vec4<i32>) -> vec4<f32> {
    let at = rows(job.a, y) + channel * job.a.width;
    let side = clamp(x - job.a.x0 + vec4(-2, -1, 1, 2), vec4(0), vec4(job.a.width - 1));
    let centre = four_a(at + column(job.a, x));
    return filtered(four_a(at + side.x), four_a(at + side.y), centre, four_a(at + side.z), four_a(at + side.w));
}

fn run(x: i32, y: i32) {
    for (var k = 0; k < job.out.channels; k++) {
        let even = across(k, 2 * x, 2 * y + vec4(-2, 0, 2, 4));
        let odd = across(k, 2 * x, 2 * y + vec4(-1, 1, 3, 5));
        let last = across(k, 2 * x, 2 * y + vec4(6, 7, 8, 8));
        let value = filtered(even, odd, vec4(even.yzw, last.x), vec4(odd.yzw, last.y), vec4(even.zw, last.xz));
        store_four(places(job.out, x, y) + k * job.out.width, y, value);
    }
}
