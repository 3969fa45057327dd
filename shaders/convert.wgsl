// A frame of interleaved samples, or of JPEG's YCbCr planes, as working values.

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
