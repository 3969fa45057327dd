// Decodes each piece's blocks from its settled entry state, and writes their samples. Entry 1 of the ledger counts
// the blocks of pieces in which all was well.

@group(0) @binding(3) var<storage, read> records: array<u32>;
@group(0) @binding(6) var<storage, read_write> out: array<u32>;

var<private> values: array<i32, 64>;

struct Line {
    // Samples 0 to 3, and 7 down to 4.
    first: vec4<i32>,
    last: vec4<i32>,
}

// The inverse cosine transform of eight values that lie `stride` apart.
fn cosines(start: u32, stride: u32, shift: u32) -> Line {
    let even = vec4(8192) * values[start] + vec4(10703, 4433, -4433, -10703) * values[start + 2u * stride]
        + vec4(8192, -8192, -8192, 8192) * values[start + 4u * stride]
        + vec4(4433, -10704, 10704, -4433) * values[start + 6u * stride] + (1 << (shift - 1u));
    let odd = vec4(11363, 9633, 6437, 2260) * values[start + stride]
        + vec4(9633, -2259, -11362, -6436) * values[start + 3u * stride]
        + vec4(6437, -11362, 2261, 9633) * values[start + 5u * stride]
        + vec4(2260, -6436, 9633, -11363) * values[start + 7u * stride];
    return Line((even + odd) >> vec4(shift), (even - odd) >> vec4(shift));
}

fn four_bytes(samples: vec4<i32>) -> u32 {
    let bytes = vec4<u32>(clamp(samples + 128, vec4(0), vec4(255))) << vec4(0u, 8u, 16u, 24u);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}

fn write_block(unit: u32, block: u32, c: u32) {
    var at = vec2(unit % params.units_across, unit / params.units_across);
    if c == 0u {
        at = (at << params.halved) + vec2(block & params.halved.x, block >> params.halved.x);
    }
    let grid = params.grids[c];
    if any(at >= grid.zw) {
        return;
    }
    for (var x = 0u; x < 8u; x++) {
        let done = cosines(x, 8u, 11u);
        for (var y = 0u; y < 4u; y++) {
            values[8u * y + x] = done.first[y];
            values[8u * (7u - y) + x] = done.last[y];
        }
    }
    for (var y = 0u; y < 8u; y++) {
        let done = cosines(8u * y, 1u, 18u);
        let word = grid.x + (8u * at.y + y) * grid.y + 2u * at.x;
        out[word] = four_bytes(done.first);
        out[word + 1u] = four_bytes(done.last.wzyx);
    }
}

fn run(group: vec2<i32>, thread: i32) {
    let i = u32(group.x * THREADS + thread);
    if i >= params.pieces {
        return;
    }
    let own = piece(i);
    let entry = records[i * RECORD] - 1u;
    var sound = own.anchor != NONE || entry == records[max(i, 1u) * RECORD - RECORD + EXIT];
    let starts = i * RECORD + STARTS;
    var dc = bitcast<vec3<i32>>(vec3(records[starts + 1u], records[starts + 2u], records[starts + 3u]));
    var position = own.start + (entry >> 3u);
    var index = records[starts];
    for (; sound && position < min(own.start + PIECE_BITS, own.last_bit) && index < own.last_block; index++) {
        let block = index % params.blocks_a_unit;
        let c = component(block);
        values = array<i32, 64>();
        let step = symbol(2u * c, &position);
        dc += select(vec3(0), vec3(step.value), vec3(c) == vec3(0u, 1u, 2u));
        values[0] = dc[c] * i32(stream[QUANTISERS + 64u * c]);
        sound = step.valid;
        for (var k = 1u; k < 64u; k++) {
            let next = symbol(2u * c + 1u, &position);
            sound = sound && next.valid && k + next.run < 64u;
            if !sound || (next.value == 0 && next.run < 15u) {
                break;
            }
            k += next.run;
            values[stream[ZIGZAG + k]] = next.value * i32(stream[QUANTISERS + 64u * c + k]);
        }
        write_block(index / params.blocks_a_unit, block, c);
    }
    // An interval's last block ends within its last byte.
    let ends_well = index < own.last_block || index == records[starts] || position + 8u > own.last_bit;
    if sound && ends_well && position <= own.last_bit {
        atomicAdd(&ledger[1], index - records[starts]);
    }
}
