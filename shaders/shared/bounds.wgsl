// Two bounds in one number: each is one of CODES steps from -0.5 up, and the first and last mean "no bound".

struct Params {
    colours: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

const STEPS = 2048.0;
const CODES = 4096.0;
