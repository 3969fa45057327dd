// The thumbnail of a JPEG's YCbCr planes, as working values.
//
//     out(x, y) = curve(the colour of the mean Y, Cb and Cr in the square of `factor` pixels there)
//
// The samples are bytes, so they are summed a word at a time, and exactly.

// The sum of the bytes of the frame from the index `first` up to, but not including, `end`.
fn sum_of_bytes(first: i32, end: i32) -> u32 {
    var sum = 0u;
    for (var word_start = first & -4; word_start < end; word_start += 4) {
        let word = frame[job.frame.start + (word_start >> 2u)];
        let bytes = (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u);
        let places = word_start + vec4(0, 1, 2, 3);
        let not_too_early = select(vec4(0u), bytes, places >= vec4(first));
        let wanted = select(vec4(0u), not_too_early, places < vec4(end));
        sum += wanted.x + wanted.y + wanted.z + wanted.w;
    }
    return sum;
}

// The mean of one plane under a pixel of the thumbnail, from 0 to 255. Samples beyond the plane's
// edges repeat the edge.
fn mean_of_square(plane: Plane, pixel: vec2<i32>) -> f32 {
    let side = vec2(params.factor) >> plane.halved;
    let corner = pixel * side;
    let columns_inside = min(side.x, plane.size.x - corner.x);
    var sum = 0u;
    for (var line = 0; line < side.y; line++) {
        let y = min(corner.y + line, plane.size.y - 1);
        let first = plane.offset + (y - plane.y0) * plane.stride + corner.x - plane.x0;
        let end = first + columns_inside;
        sum += sum_of_bytes(first, end);
        if columns_inside < side.x {
            sum += u32(side.x - columns_inside) * u32(byte_at(end - 1));
        }
    }
    return f32(sum) / f32(side.x * side.y);
}

fn run(x: i32, y: i32) {
    let luma = mean_of_square(params.planes[0], vec2(x, y));
    let cb = mean_of_square(params.planes[1], vec2(x, y)) - 128.0;
    let cr = mean_of_square(params.planes[2], vec2(x, y)) - 128.0;
    store_working(x, y, colour_of(luma, cb, cr), 1.0);
}
