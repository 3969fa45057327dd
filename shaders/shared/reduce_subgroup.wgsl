// A workgroup adds up SUMS values by subgroups. It assumes nothing of their width, nor of which
// threads they hold: each subgroup's lowest thread leaves its total in its own place, and the others leave 0.

const THREADS = 64;

var<workgroup> parts: array<f32, THREADS * SUMS>;

// Thread k gets the total of everyone's value k.
fn reduce(values: ptr<function, array<f32, SUMS>>, thread: i32) -> f32 {
    let leads = subgroupMin(thread) == thread;
    for (var k = 0; k < SUMS; k++) {
        parts[thread * SUMS + k] = select(0.0, subgroupAdd((*values)[k]), leads);
    }
    workgroupBarrier();
    var total = 0.0;
    for (var other = 0; other < THREADS; other++) {
        total += parts[other * SUMS + min(thread, SUMS - 1)];
    }
    return total;
}
