//! A measurement of this computer's memory.

/// How many bytes a second `threads` can read from memory, which bounds a language model's speed.
/// It takes about a tenth of a second.
pub fn memory_bandwidth(threads: usize) -> f64 {
    /// 256 MiB, which no cache holds.
    const WORDS: usize = 32 << 20;
    let words = vec![1_u64; WORDS];
    let read_once = |_| {
        let began = std::time::Instant::now();
        std::thread::scope(|scope| {
            for share in words.chunks(WORDS.div_ceil(threads.max(1))) {
                let share = std::hint::black_box(share);
                scope.spawn(move || std::hint::black_box(share.iter().sum::<u64>()));
            }
        });
        size_of_val(&words[..]) as f64 / began.elapsed().as_secs_f64()
    };
    (0..4).map(read_once).fold(0.0, f64::max)
}
