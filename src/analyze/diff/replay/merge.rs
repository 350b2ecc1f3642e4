//! Adds the counts of later events, which another thread has made, to those so far.

use super::counts::Counts;
use super::tally::{Shift, Total};

impl Counts {
    pub fn absorb(&mut self, Counts { tally: later, shifts, segments, effects }: Counts) {
        let tally = &mut self.tally;
        (tally.events, tally.changed) =
            (tally.events + later.events, tally.changed + later.changed);
        tally.failed += later.failed;
        tally.newly_failed += later.newly_failed;
        tally.no_longer_failed += later.no_longer_failed;
        tally.first_failure = tally.first_failure.take().or(later.first_failure);
        absorb_totals(&mut tally.totals, later.totals);
        for (key, shift) in shifts.into_entries() {
            if self.shifts.admits(&key) {
                let events = shift.events;
                self.shifts.entry(&key[..], || Shift { events: 0, ..shift }).events += events;
            }
        }
        for (value, later) in segments.into_entries() {
            let segment = self.segment(&value, true);
            (segment.events, segment.changed) =
                (segment.events + later.events, segment.changed + later.changed);
            absorb_totals(&mut segment.totals, later.totals);
        }
        effects.into_entries().for_each(|(blame, later)| self.effect(&blame, true).absorb(later));
    }
}

fn absorb_totals(totals: &mut [Total], later: Vec<Total>) {
    totals.iter_mut().zip(later).for_each(|(all, more)| all.absorb(more));
}

impl Total {
    fn absorb(&mut self, later: Total) {
        self.before += later.before;
        self.after += later.after;
        (self.up, self.down) = (self.up + later.up, self.down + later.down);
        (self.gained, self.lost) = (self.gained + later.gained, self.lost + later.lost);
        self.gained_sum += later.gained_sum;
        self.lost_sum += later.lost_sum;
        self.histogram.iter_mut().zip(later.histogram).for_each(|(all, more)| *all += more);
        later.largest.into_iter().for_each(|it| self.add_move(it));
    }
}
