// A channel of `b` doubled in size, at (x, y) and the three pixels below it.

fn doubled(channel: i32, x: i32, y: i32) -> vec4<f32> {
    let columns = clamp((x >> 1u) - job.b.x0 + vec3(-1, 0, 1), vec3(0), vec3(job.b.width - 1));
    let starts = rows(job.b, ((y - 1) >> 1u) + FOUR) + channel * job.b.width;
    let across = select(vec3(0.0, 0.5, 0.5), vec3(0.125, 0.75, 0.125), (x & 1) == 0);
    let v = across.x * four_b(starts + columns.x) + across.y * four_b(starts + columns.y)
        + across.z * four_b(starts + columns.z);
    let on_sample = 0.125 * (v.xy + v.zw) + 0.75 * v.yz;
    let between = 0.5 * (v.xyz + v.yzw);
    let middle = vec3(on_sample.x, between.y, on_sample.y);
    return select(vec4(between.x, middle), vec4(middle, between.z), (y & 1) == 0);
}
