// What the JPEG kernels share. The coded bits are cut into pieces, one for each thread. A piece owns the blocks that
// start in it; where the first of them starts, and which of its unit's blocks that is, is the piece's entry state.

struct Params {
    // Each component's offset and stride in words, and its size in blocks.
    grids: array<vec4<u32>, 3>,
    halved: vec2<u32>,
    units_across: u32,
    blocks_a_unit: u32,
    pieces: u32,
    // Where the pieces and the coded bits start in `stream`, after the tables.
    pieces_at: u32,
    bits_at: u32,
    spare: u32,
}

@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read> stream: array<u32>;

const THREADS = 256;
const PIECE_BITS = 2048u;
const NONE = 0xffffffffu;

// A table has a direct look-up of QUICK bits, then for each length the first 16-bit value past its codes and the
// offset of its symbols, and then the symbols. After all six come the zigzag order and the quantisers.
const QUICK = 10u;
const LIMITS = 1024u;
const OFFSETS = LIMITS + 17u;
const SYMBOLS = OFFSETS + 17u;
const TABLE = SYMBOLS + 256u;
const ZIGZAG = 6u * TABLE;
const QUANTISERS = ZIGZAG + 64u;

// A record has, for one piece: the entry state that it was last decoded from, plus 1; the exit state that gave; its
// count of blocks and sum of DC steps for each component; and the same totals for all before it since a restart.
const RECORD = 10u;
const EXIT = 1u;
const SUMS = 2u;
const STARTS = 6u;

struct Piece {
    start: u32,
    // Where its restart interval ends, in bits and in blocks.
    last_bit: u32,
    last_block: u32,
    // The block that it starts with, if it starts an interval; else NONE.
    anchor: u32,
}

fn piece(i: u32) -> Piece {
    let at = params.pieces_at + 4u * i;
    return Piece(stream[at], stream[at + 1u], stream[at + 2u], stream[at + 3u]);
}

fn component(block: u32) -> u32 {
    return max(block + 3u, params.blocks_a_unit) - params.blocks_a_unit;
}

// The state for a piece that starts at `start`, when a block starts at `position`.
fn state(position: u32, start: u32, block: u32) -> u32 {
    return ((position - start) << 3u) | block;
}

struct Symbol {
    run: u32,
    value: i32,
    valid: bool,
}

fn symbol(table: u32, position: ptr<function, u32>) -> Symbol {
    let word = params.bits_at + (*position >> 5u);
    let skip = *position & 31u;
    let bits = (stream[word] << skip) | ((stream[word + 1u] >> 1u) >> (31u - skip));
    var found = stream[table * TABLE + (bits >> (32u - QUICK))];
    for (var len = QUICK + 1u; found == 0u && len <= 16u; len++) {
        if (bits >> 16u) < stream[table * TABLE + LIMITS + len] {
            let index = ((bits >> (32u - len)) + stream[table * TABLE + OFFSETS + len]) & 255u;
            found = (len << 8u) | stream[table * TABLE + SYMBOLS + index];
        }
    }
    let len = max(found >> 8u, 1u);
    let size = found & 15u;
    *position += len + size;
    let raw = i32(((bits << len) >> 1u) >> (31u - size));
    let negative = size > 0u && (raw >> (size - 1u)) == 0;
    return Symbol((found >> 4u) & 15u, select(raw, raw + 1 - (1 << size), negative), found != 0u);
}
