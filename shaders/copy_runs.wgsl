// Copies runs of words from `source` to the output. It moves small parts of a frame, which would
// otherwise take a copy command for each of their rows.
//
// `runs` holds their count, and then three words for each: where it starts in `source`, where it
// starts in the output, and its length. One workgroup copies one run.

const THREADS = 64;

@group(0) @binding(6) var<storage, read_write> out: array<u32>;

fn run(group: vec2<i32>, thread: i32) {
    let number = (job.region_start.y + group.y) * job.region_end.x + group.x;
    if number >= i32(runs[0]) {
        return;
    }
    let source_start = runs[1 + 3 * number];
    let out_start = runs[2 + 3 * number];
    let words = runs[3 + 3 * number];
    for (var word = u32(thread); word < words; word += u32(THREADS)) {
        out[out_start + word] = source[source_start + word];
    }
}
