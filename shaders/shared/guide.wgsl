// Reading the guide `c`, which has `scale` pixels for each of the canvas's.

fn guide(channel: i32, scale: f32, x: i32, y: i32) -> f32 {
    let at = (vec2(f32(x), f32(y)) + 0.5) * scale - 0.5;
    let cell = vec2<i32>(floor(at));
    let part = at - floor(at);
    let columns = vec2(column(job.c, cell.x), column(job.c, cell.x + 1)) + channel * job.c.width;
    let above = vec2(c[row(job.c, cell.y) + columns.x], c[row(job.c, cell.y) + columns.y]);
    let below = vec2(c[row(job.c, cell.y + 1) + columns.x], c[row(job.c, cell.y + 1) + columns.y]);
    let pair = above + part.y * (below - above);
    return pair.x + part.x * (pair.y - pair.x);
}
