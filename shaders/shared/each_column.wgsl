// Calls the kernel's `run` once for each column of four pixels of the region, with the topmost.

@compute @workgroup_size(64, 4)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    sign_ledger(group, groups, thread);
    let at = job.region.xy + vec2<i32>(id.xy) * vec2(1, 4);
    if all(at < job.region.zw) {
        run(at.x, at.y);
    }
}
