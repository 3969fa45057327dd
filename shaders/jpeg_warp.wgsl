// `convert` and `warp` in one, for a JPEG's planes. `shared/lanczos.wgsl` does the filtering.
//
// Each sample is converted as the filter reads it, about two and a half times over. That is cheaper
// than writing the frame as floats and reading it back, which moves 24 bytes a pixel in place of 2.

fn frame_size() -> vec2<i32> {
    return params.planes[0].size;
}

fn source_area() -> Area {
    return job.frame;
}

// A JPEG covers all its pixels.
fn source_pixel(x: i32, y: i32) -> vec4<f32> {
    let held_row = clamp(y, job.frame.y0, job.frame.y0 + job.frame.height - 1);
    let colour = colour_from_ycbcr(x, held_row);
    return vec4(
        working_value(params.curves[0], colour.r),
        working_value(params.curves[1], colour.g),
        working_value(params.curves[2], colour.b),
        1.0,
    );
}

// Four pixels from (x, y) down, with a column of the matrix for each channel.
fn four_rows(x: i32, y: i32) -> mat4x4<f32> {
    let pixels = mat4x4(
        source_pixel(x, y),
        source_pixel(x, y + 1),
        source_pixel(x, y + 2),
        source_pixel(x, y + 3),
    );
    return transpose(pixels);
}

fn filtered_strip(x: i32, top: i32, weights: Taps) -> mat4x4<f32> {
    let upper = four_rows(x, top);
    let lower = four_rows(x, top + 4);
    let last = source_pixel(x, top + 8);
    return mat4x4(
        filter_down(upper[0], lower[0], last.r, weights),
        filter_down(upper[1], lower[1], last.g, weights),
        filter_down(upper[2], lower[2], last.b, weights),
        vec4(1.0),
    );
}
