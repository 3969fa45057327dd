// Working values as linear light, and then how far the pixel can be relied on.
//
//     light    = light_from_working(colour)
//     validity = min(1 - smoothstep(CLIPPING, the brightest colour), alpha)

struct Params {
    // If this is not 0, the frames are in linear light. Otherwise they have sRGB's curve.
    is_linear: u32,
    // If this is not 0, working values of 1 are clipped highlights.
    clips: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

const CLIPPING_START = 0.96;
const CLIPPING_END = 0.99;
// This is the constant of the same name in core's `colour` module.
const TOE = 0.05;

// This is `Transfer::light_from_working` in core, which explains the parabola.
fn light_from_working(working: f32) -> f32 {
    if params.is_linear != 0u {
        return working * (abs(working) + 2.0 * TOE);
    }
    let base = max(working + 0.055, 0.0) * (1.0 / 1.055);
    let root = sqrt(sqrt(base));
    let parabola = 0.406817 + (root - 0.57) * (1.262652 + 0.531105 * (root - 0.78));
    return select(base * base * parabola, working * (1.0 / 12.92), working <= 0.04045);
}

fn run(x: i32, y: i32) {
    let colours = job.out.channels - 1;
    var brightest = 0.0;
    for (var colour = 0; colour < colours; colour++) {
        let working = picture_at(colour, x, y);
        store(colour, x, y, light_from_working(working));
        brightest = max(brightest, working);
    }

    var validity = 1.0;
    if params.clips != 0u {
        validity -= smoothstep(CLIPPING_START, CLIPPING_END, brightest);
    }
    if job.picture.channels > colours {
        validity = min(validity, picture_at(colours, x, y));
    }
    store(colours, x, y, validity);
}
