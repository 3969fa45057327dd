// Any arithmetic on the samples that some images have at one pixel.
//
// This is an interpreter for a machine with registers, so that one tested kernel serves every
// formula. All threads run the same instructions, and so never diverge. Each instruction in
// `program` is four words: its code, the register that it sets, and two arguments.
// `kernels/formula.rs` in the gpu crate assembles them.

const REGISTERS = 64;
const MOST_IMAGES = 7;

// The first argument is the bits of a number.
const CONSTANT = 0u;
const FRAME_INDEX = 1u;
// The arguments are an image and a channel.
const CHANNEL = 2u;
// The arguments are an image and the register that holds the channel's number.
const CHOSEN_CHANNEL = 3u;
// The arguments are a register and the output's channel that gets its value. No register is set.
const STORE = 4u;
// From here on, both arguments are registers.
const SQUARE_ROOT = 5u;
const LOGARITHM = 6u;
const ADD = 7u;
const SUBTRACT = 8u;
const MULTIPLY = 9u;
const DIVIDE = 10u;
const MIN = 11u;
const MAX = 12u;
const POWER = 13u;
const LESS = 14u;

struct Params {
    // Image 0 is in `first`, image 1 in `second`, and the rest lie one after another in `others`.
    images: array<Area, MOST_IMAGES>,
    instructions: i32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn sample_of(image: u32, channel: i32, x: i32, y: i32) -> f32 {
    let area = params.images[image];
    let at = place(area, x, y) + min(channel, area.channels - 1) * area.width;
    if image == 0u {
        return bitcast<f32>(first[at]);
    }
    if image == 1u {
        return bitcast<f32>(second[at]);
    }
    return bitcast<f32>(others[at]);
}

// WGSL leaves the powers of 0 undefined.
fn power(base: f32, exponent: f32) -> f32 {
    return select(f32(exponent == 0.0), pow(base, exponent), base > 0.0);
}

fn arithmetic(code: u32, left: f32, right: f32) -> f32 {
    var value: f32;
    switch code {
        case SQUARE_ROOT: { value = sqrt(left); }
        case LOGARITHM: { value = log(left); }
        case ADD: { value = left + right; }
        case SUBTRACT: { value = left - right; }
        case MULTIPLY: { value = left * right; }
        case DIVIDE: { value = left / right; }
        case MIN: { value = min(left, right); }
        case MAX: { value = max(left, right); }
        case POWER: { value = power(left, right); }
        case LESS, default: { value = f32(left < right); }
    }
    return value;
}

fn run(x: i32, y: i32) {
    var registers: array<f32, REGISTERS>;
    for (var number = 0; number < params.instructions; number++) {
        let at = job.program.start + 4 * number;
        let code = program[at];
        let result = program[at + 1];
        let left = program[at + 2];
        let right = program[at + 3];
        if code > STORE {
            registers[result] = arithmetic(code, registers[left], registers[right]);
        } else if code == CONSTANT {
            registers[result] = bitcast<f32>(left);
        } else if code == CHANNEL {
            registers[result] = sample_of(left, i32(right), x, y);
        } else if code == CHOSEN_CHANNEL {
            registers[result] = sample_of(left, max(i32(registers[right]), 0), x, y);
        } else if code == FRAME_INDEX {
            registers[result] = job.frame_index;
        } else {
            store(i32(right), x, y, registers[left]);
        }
    }
}
