// Reading a JPEG's planes of Y, Cb and Cr as red, green and blue.

// Red, green and blue from 0 to 1, by the matrix of the JFIF standard. The luma runs from 0 to 255,
// and each chroma from -128 to 127.
fn colour_of(luma: f32, cb: f32, cr: f32) -> vec3<f32> {
    let colour = vec3(luma + 1.402 * cr, luma - 0.344136 * cb - 0.714136 * cr, luma + 1.772 * cb);
    return saturate(colour * (1.0 / 255.0));
}

// Three quarters of the nearer sample of row y, and a quarter of the farther one.
fn chroma_in_row(plane: Plane, nearer: i32, farther: i32, y: i32) -> f32 {
    let start = plane.offset + (y - plane.y0) * plane.stride - plane.x0;
    return 0.75 * byte_at(start + nearer) + 0.25 * byte_at(start + farther);
}

// The chroma at a pixel of the frame, from -128 to 127. It is linear between the samples' centres.
// Along an axis that is not halved, the nearer and the farther sample are the same one.
fn chroma(plane: Plane, at: vec2<i32>) -> f32 {
    let nearer = at >> plane.halved;
    let side = (2 * (at & vec2(1)) - 1) * vec2<i32>(plane.halved);
    let farther = clamp(nearer + side, vec2(0), plane.size - 1);
    var value = chroma_in_row(plane, nearer.x, farther.x, nearer.y);
    if plane.halved.y != 0u {
        value = 0.75 * value + 0.25 * chroma_in_row(plane, nearer.x, farther.x, farther.y);
    }
    return value - 128.0;
}

fn colour_from_ycbcr(x: i32, y: i32) -> vec3<f32> {
    let plane = params.planes[0];
    let luma = byte_at(plane.offset + (y - plane.y0) * plane.stride + x - plane.x0);
    let cb = chroma(params.planes[1], vec2(x, y));
    let cr = chroma(params.planes[2], vec2(x, y));
    return colour_of(luma, cb, cr);
}
