// Keeps one value from each frame, in that frame's own channel.
//
//     out[the frame's index] = image

fn run(x: i32, y: i32) {
    if job.is_first != 0u {
        for (var channel = 0; channel < job.out.channels; channel++) {
            store(channel, x, y, 0.0);
        }
    }
    let own_channel = i32(job.frame_index);
    if own_channel < job.out.channels {
        store(own_channel, x, y, image_at(0, x, y));
    }
}
