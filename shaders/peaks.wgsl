// How surely a pixel's sharpness peaks twice along the stack.
//
//     profile(z)    = energies[z] + noise
//     highest       = the first z at which the profile is greatest
//     prominence(z) = profile(z) / the least of the profile from `highest` to z
//     out           = smoothstep(PROMINENCE, the greatest prominence at least LEAST_APART away)

struct Params {
    noise: f32,
}

@group(0) @binding(1) var<uniform> params: Params;

const LEAST_APART = 3;
const PROMINENCE_START = 3.6;
const PROMINENCE_END = 8.4;

fn profile(z: i32, pixel: vec2<i32>) -> f32 {
    return energies_at(z, pixel.x, pixel.y) + params.noise;
}

// The greatest prominence among the `count` frames that lie on one side of the highest peak.
fn prominence_on_side(pixel: vec2<i32>, highest: i32, direction: i32, count: i32) -> f32 {
    var greatest = 1.0;
    var valley = profile(highest, pixel);
    for (var apart = 1; apart <= count; apart++) {
        let height = profile(highest + direction * apart, pixel);
        valley = min(valley, height);
        if apart >= LEAST_APART {
            greatest = max(greatest, height / valley);
        }
    }
    return greatest;
}

fn run(x: i32, y: i32) {
    let pixel = vec2(x, y);
    var highest = 0;
    for (var z = 1; z < job.energies.channels; z++) {
        if profile(z, pixel) > profile(highest, pixel) {
            highest = z;
        }
    }
    let before = prominence_on_side(pixel, highest, -1, highest);
    let after = prominence_on_side(pixel, highest, 1, job.energies.channels - 1 - highest);
    store(0, x, y, smoothstep(PROMINENCE_START, PROMINENCE_END, max(before, after)));
}
