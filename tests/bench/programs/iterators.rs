// Keeps Rust's iterators, collections and formatting busy for SECONDS.
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

fn make_text(seed: &mut u64) -> String {
    std::iter::repeat_with(|| {
        *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        format!("{:x}={:.2}", *seed >> 52, (*seed >> 20 & 0xffff) as f64 / 7.0)
    })
    .take(5000)
    .collect::<Vec<_>>()
    .join(" ")
}

fn tally(text: &str) -> usize {
    let mut groups: HashMap<String, Vec<f64>> = HashMap::new();
    for (name, value) in text.split_whitespace().filter_map(|pair| pair.split_once('=')) {
        groups.entry(name.to_uppercase()).or_default().extend(value.parse::<f64>());
    }
    let sums: BTreeMap<_, u64> = groups
        .iter()
        .map(|(name, values)| (name, values.iter().map(|value| value.sqrt() as u64).sum()))
        .collect();
    let mut pairs: Vec<_> = sums.iter().map(|(name, sum)| (*sum, name.to_string())).collect();
    pairs.sort();
    let heap: BinaryHeap<_> = pairs.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    let queue: VecDeque<_> = heap.into_sorted_vec().into_iter().rev().collect();
    queue.iter().zip(&pairs).map(|(gap, pair)| gap ^ pair.0).collect::<HashSet<_>>().len()
}

fn main() {
    let seconds = std::env::args().nth(1).and_then(|word| word.parse().ok()).unwrap_or(0);
    let end = Instant::now() + Duration::from_secs(seconds);
    let mut seed = 1;
    while std::hint::black_box(tally(&make_text(&mut seed))) > 0 && Instant::now() < end {}
}
