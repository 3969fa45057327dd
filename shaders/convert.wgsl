// A frame of interleaved samples, or of JPEG's YCbCr planes, as working values.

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

fn run(x: i32, y: i32) {
    var colour: vec3<f32>;
    var alpha = 1.0;
    if params.is_ycbcr != 0u {
        colour = colour_from_ycbcr(x, y);
    } else {
        colour = vec3(stored_sample(0, x, y));
        if params.channels >= 3 {
            colour = vec3(colour.r, stored_sample(1, x, y), stored_sample(2, x, y));
        }
        if (params.channels & 1) == 0 {
            alpha = stored_sample(params.channels - 1, x, y);
        }
    }
    store_working(x, y, colour, alpha);
}
