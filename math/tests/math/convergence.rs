//! A Jacobi iteration that runs out of sweeps is flagged. No matrix is known to need them all, so these have few.

use batchmat_math::Status;
use batchmat_math::field::{Algorithm, Kind, Problem, Room, Size};
use batchmat_math::operand::Source;
use batchmat_math::tile::Line;

#[derive(Clone, Copy)]
struct Three<const SWEEPS: usize>;

impl<const SWEEPS: usize> Size for Three<SWEEPS> {
    const MOST_SWEEPS: usize = SWEEPS;

    fn get(self) -> usize {
        3
    }
}

fn status<const ALGORITHM: usize>(kind: Kind, size: impl Size) -> Status {
    let problem = Problem::new(kind, 3, 3);
    let mut records = [[4.0, 1.0, 2.0, 1.0, 3.0, -1.0, 2.0, -1.0, 5.0]; 4];
    let mut room = vec![0.0; problem.room_len()];
    // SAFETY: each record has at least its operand's length, and the room is the problem's.
    let (records, room) = unsafe {
        (
            records.each_mut().map(|record| Line::new(record.as_mut_ptr())),
            Room(Line::new(room.as_mut_ptr())),
        )
    };
    problem.run::<f64, f64, ALGORITHM>(size, records, room).status()
}

#[test]
fn eigenvectors_that_have_not_settled_are_flagged() {
    const EIGEN: usize = Algorithm::Eigen as usize;
    let kind = Kind::Eigen { source: Source::Full, vectors: true };
    assert_eq!(
        [status::<EIGEN>(kind, Three::<1>), status::<EIGEN>(kind, Three::<9>)],
        [Status::IllConditioned, Status::Ok]
    );
}

#[test]
fn singular_vectors_that_have_not_settled_are_flagged() {
    const SVD: usize = Algorithm::Svd as usize;
    let kind = Kind::Svd { vectors: true };
    assert_eq!(
        [status::<SVD>(kind, Three::<1>), status::<SVD>(kind, Three::<9>)],
        [Status::IllConditioned, Status::Ok]
    );
}
