// Two bounds in one number: each is one of CODES steps from -0.5 up, and the first and last mean "no bound".

struct Params {
    colours: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

const STEPS = 2048.0;
const CODES = 4096.0;

// The codes of the least and the greatest value.
fn bounds(both: f32) -> vec2<f32> {
    let least = floor(both * (1.0 / CODES));
    return vec2(least, both - least * CODES);
}
