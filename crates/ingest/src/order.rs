//! The order in which files are read.

use std::cmp::Reverse;

/// A smaller file is read in a few hundredths of a second.
const LARGE_BYTES: u64 = 8 << 20;
/// A large file has at least one such part of a thread's work.
const PARTS_OF_A_THREAD: u64 = 16;

/// The positions of files of these sizes. They keep the order of their paths, so that a project's rows lie together in
/// the store. Only those that could be left running alone at the end go first.
pub fn of(sizes: &[u64], threads: usize) -> Vec<usize> {
    let large = LARGE_BYTES.max(sizes.iter().sum::<u64>() / threads as u64 / PARTS_OF_A_THREAD);
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| Reverse(Some(sizes[index]).filter(|&size| size >= large)));
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_that_would_hold_up_the_end_go_first() {
        let order = |megabytes: &[u64]| of(&megabytes.iter().map(|it| it << 20).collect::<Vec<_>>(), 2);
        assert_eq!(order(&[1, 7, 3]), [0, 1, 2]);
        assert_eq!(order(&[1, 90, 9, 500, 3]), [3, 1, 0, 2, 4]);
    }
}
