//! Pairs the items of two lists one to one, as many as can be (bipartite matching).
//!
//! Taking the first item that fits is not enough: a loose item could take the only partner of a strict one.

use std::collections::VecDeque;

/// For each of `left` items, its partner among `right` items.
pub(super) fn assign<E>(
    left: usize,
    right: usize,
    mut fits: impl FnMut(usize, usize) -> Result<bool, E>,
) -> Result<Vec<Option<usize>>, E> {
    let mut partner = vec![None; left];
    let mut owner: Vec<Option<usize>> = vec![None; right];
    'items: for item in 0..left {
        // Lists are mostly in the same order, so the search starts at the item's own place.
        for place in (item.min(right)..right).chain(0..item.min(right)) {
            if owner[place].is_none() && fits(item, place)? {
                (partner[item], owner[place]) = (Some(place), Some(item));
                continue 'items;
            }
        }
        let mut reached_by = vec![None; right];
        let mut queue = VecDeque::from([item]);
        while let Some(seeker) = queue.pop_front() {
            for place in 0..right {
                if reached_by[place].is_some() || !fits(seeker, place)? {
                    continue;
                }
                reached_by[place] = Some(seeker);
                if let Some(displaced) = owner[place] {
                    queue.push_back(displaced);
                    continue;
                }
                let mut free = Some(place);
                while let Some((place, mover)) = free.and_then(|place| Some((place, reached_by[place]?))) {
                    owner[place] = Some(mover);
                    free = partner[mover].replace(place);
                }
                continue 'items;
            }
        }
    }
    Ok(partner)
}
