// One round of finding each piece's entry state: decode from where the piece before last ended. A wrong start soon
// falls into step with the true codes, so a few rounds settle all. Reading an exit that is being replaced only costs
// a round, and `jpeg_blocks` checks the outcome.

@group(0) @binding(6) var<storage, read_write> records: array<atomic<u32>>;

fn run(group: vec2<i32>, thread: i32) {
    let i = u32(group.x * THREADS + thread);
    if i >= params.pieces {
        return;
    }
    let own = piece(i);
    var entry = 0u;
    if own.anchor == NONE {
        entry = atomicLoad(&records[(i - 1u) * RECORD + EXIT]);
    }
    if atomicExchange(&records[i * RECORD], entry + 1u) == entry + 1u {
        return;
    }
    let end = min(own.start + PIECE_BITS, own.last_bit);
    var position = own.start + (entry >> 3u);
    var block = entry & 7u;
    var sums = vec4(0);
    // One loop over symbols, not one for blocks round it, keeps neighbouring threads together.
    var k = 0u;
    while k > 0u || position < end {
        let c = component(block);
        let next = symbol(2u * c + min(k, 1u), &position);
        if k == 0u {
            sums += vec4(1, select(vec3(0), vec3(next.value), vec3(c) == vec3(0u, 1u, 2u)));
            k = 1u;
        } else if (next.value == 0 && next.run < 15u) || k + next.run >= 63u {
            k = 0u;
            block = select(block + 1u, 0u, block + 1u == params.blocks_a_unit);
        } else {
            k += next.run + 1u;
        }
    }
    atomicStore(&records[i * RECORD + EXIT], state(position, end, block));
    for (var j = 0u; j < 4u; j++) {
        atomicStore(&records[i * RECORD + SUMS + j], bitcast<u32>(sums[j]));
    }
}
