// The sum over each square block of an image.
//
//     out(x, y) = the sum of image(side x + i, side y + j)     i, j = 0 to side - 1, within the image

struct Params {
    side: i32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn run(x: i32, y: i32) {
    let start = vec2(x, y) * params.side;
    let image_end = vec2(job.image.x0 + job.image.width, job.image.y0 + job.image.height);
    let end = min(start + params.side, image_end);
    for (var channel = 0; channel < job.out.channels; channel++) {
        var sum = 0.0;
        for (var v = start.y; v < end.y; v++) {
            // Summing each row by itself keeps the small terms from being lost in a large total.
            var row_sum = 0.0;
            for (var u = start.x; u < end.x; u++) {
                row_sum += image_at(channel, u, v);
            }
            sum += row_sum;
        }
        store(channel, x, y, sum);
    }
}
