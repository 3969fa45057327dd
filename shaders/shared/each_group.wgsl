// Calls the kernel's `run` for each thread of workgroups that work together. The kernel sets THREADS.

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    sign_ledger(group, groups, thread);
    run(vec2<i32>(group.xy), i32(thread));
}
