// The image `source`, resampled onto the canvas. `shared/lanczos.wgsl` does the filtering.

struct Params {
    frame_size: vec2<i32>,
}

@group(0) @binding(1) var<uniform> params: Params;

fn frame_size() -> vec2<i32> {
    return params.frame_size;
}

fn source_area() -> Area {
    return job.source;
}

fn source_pixel(x: i32, y: i32) -> vec4<f32> {
    return source_gather(channel_places(job.source, place(job.source, x, y)));
}

// `offset` is the column and the channel.
fn channel_strip(offset: i32, top: i32, weights: Taps) -> vec4<f32> {
    let upper = source_gather(rows(job.source, top + LANES) + offset);
    let lower = source_gather(rows(job.source, top + 4 + LANES) + offset);
    let last = source[row(job.source, top + 8) + offset];
    return filter_down(upper, lower, last, weights);
}

fn filtered_strip(x: i32, top: i32, weights: Taps) -> mat4x4<f32> {
    let offset = x - job.source.x0;
    // A grey frame is read three times over, which is cheaper than a branch.
    let next = select(0, job.source.width, job.source.channels >= 3);
    var strip = mat4x4(
        channel_strip(offset, top, weights),
        channel_strip(offset + next, top, weights),
        channel_strip(offset + 2 * next, top, weights),
        vec4(0.0),
    );
    if (job.source.channels & 1) == 0 {
        let coverage = (job.source.channels - 1) * job.source.width;
        strip[3] = channel_strip(offset + coverage, top, weights);
    }
    return strip;
}
