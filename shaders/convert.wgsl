// Interleaved or YCbCr samples to working values.

fn chroma_row(grid: Grid, near: i32, far: i32, y: i32) -> f32 {
    let start = grid.offset + (y - grid.y0) * grid.stride - grid.x0;
    return 0.75 * byte_at(start + near) + 0.25 * byte_at(start + far);
}

// Linear between sample centres, less 128.
fn chroma(grid: Grid, at: vec2<i32>) -> f32 {
    let near = at >> grid.halved;
    let far = clamp(near + (2 * (at & vec2(1)) - 1) * vec2<i32>(grid.halved), vec2(0), grid.size - 1);
    var value = chroma_row(grid, near.x, far.x, near.y);
    if grid.halved.y != 0u {
        value = 0.75 * value + 0.25 * chroma_row(grid, near.x, far.x, far.y);
    }
    return value - 128.0;
}

fn run(x: i32, y: i32) {
    var colour: vec3<f32>;
    var alpha = 1.0;
    if params.planar != 0u {
        let grid = params.grids[0];
        let luma = byte_at(grid.offset + (y - grid.y0) * grid.stride + x - grid.x0);
        let cb = chroma(params.grids[1], vec2(x, y));
        let cr = chroma(params.grids[2], vec2(x, y));
        colour = saturate(vec3(luma + 1.402 * cr, luma - 0.344136 * cb - 0.714136 * cr, luma + 1.772 * cb) * (1.0 / 255.0));
    } else {
        colour = vec3(native(x, y, 0));
        if params.channels >= 3 {
            colour = vec3(colour.r, native(x, y, 1), native(x, y, 2));
        }
        if (params.channels & 1) == 0 {
            alpha = native(x, y, params.channels - 1);
        }
    }
    store_pixel(x, y, colour, alpha);
}
