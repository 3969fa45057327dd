// An entry point whose workgroup adds up SUMS values in shared memory. It works on any adapter.

const THREADS = 64;

var<workgroup> parts: array<f32, THREADS * SUMS>;

// Thread k gets the total of everyone's value k.
fn reduce(values: ptr<function, array<f32, SUMS>>, thread: i32) -> f32 {
    for (var k = 0; k < SUMS; k++) {
        parts[k * THREADS + thread] = (*values)[k];
    }
    for (var apart = THREADS / 2; apart > 0; apart /= 2) {
        workgroupBarrier();
        for (var k = 0; k < SUMS && thread < apart; k++) {
            parts[k * THREADS + thread] += parts[k * THREADS + thread + apart];
        }
    }
    workgroupBarrier();
    return parts[min(thread, SUMS - 1) * THREADS];
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    sign_ledger(group, groups, thread);
    run(vec2<i32>(group.xy), i32(thread));
}
