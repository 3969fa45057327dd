// Each piece's first block and DC values, as running totals of the pieces before it since a restart. One workgroup
// does it all: each thread totals a stretch, then goes through it again from the total of the earlier stretches.

@group(0) @binding(6) var<storage, read_write> records: array<u32>;

var<workgroup> totals: array<vec4<u32>, THREADS>;
var<workgroup> restarts: array<u32, THREADS>;

fn sums(i: u32) -> vec4<u32> {
    let at = i * RECORD + SUMS;
    return vec4(records[at], records[at + 1u], records[at + 2u], records[at + 3u]);
}

fn run(group: vec2<i32>, thread: i32) {
    let stretch = (params.pieces + THREADS - 1u) / THREADS;
    let begin = u32(thread) * stretch;
    let end = min(begin + stretch, params.pieces);
    var total = vec4(0u);
    var restarted = 0u;
    for (var i = begin; i < end; i++) {
        let anchor = piece(i).anchor;
        restarted |= u32(anchor != NONE);
        total = select(vec4(anchor, 0u, 0u, 0u), total, anchor == NONE) + sums(i);
    }
    totals[thread] = total;
    restarts[thread] = restarted;
    workgroupBarrier();
    total = vec4(0u);
    for (var other = 0; other < thread; other++) {
        total = select(vec4(0u), total, restarts[other] == 0u) + totals[other];
    }
    for (var i = begin; i < end; i++) {
        let anchor = piece(i).anchor;
        total = select(vec4(anchor, 0u, 0u, 0u), total, anchor == NONE);
        for (var j = 0u; j < 4u; j++) {
            records[i * RECORD + STARTS + j] = total[j];
        }
        total += sums(i);
    }
}
