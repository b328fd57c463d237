//! Divides a job among threads.

use crate::field_job::FieldJob;
use crate::job::Job;
use crate::map_job::MapJob;
use rayon::iter::ParallelIterator;

pub trait Divisible: Send + Sized {
    fn items(&self) -> usize;
    fn take_items(&mut self, count: usize) -> Self;
}

macro_rules! divisible {
    ($($job:ident),*) => {$(
        impl Divisible for $job<'_> {
            fn items(&self) -> usize {
                self.count()
            }

            fn take_items(&mut self, count: usize) -> Self {
                self.take(count)
            }
        }
    )*};
}
divisible!(Job, FieldJob, MapJob);

/// Parts of the job, which is halved at multiples of `granule` items while it `is_worth` it.
pub fn parts<J: Divisible>(
    job: J,
    granule: usize,
    is_worth: impl Fn(&J) -> bool + Send + Sync,
) -> impl ParallelIterator<Item = J> {
    rayon::iter::split(job, move |mut job| match is_worth(&job) {
        true => (job.take_items((job.items() / 2).next_multiple_of(granule)), Some(job)),
        false => (job, None),
    })
}
