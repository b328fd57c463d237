//! `solve` stretches A and B as NumPy 2 does.

use crate::support::*;

/// The position in an array of shape `own` of the item at `flat` in `batch`.
fn position(own: &[u64], batch: &[u64], mut flat: u64) -> u64 {
    let (mut position, mut stride) = (0, 1);
    for (own, length) in own.iter().rev().zip(batch.iter().rev()) {
        (position, stride, flat) =
            (position + flat % length % own * stride, stride * own, flat / length);
    }
    position
}

/// Matrix `index` of A is this times the identity, and so is singular for the index 1.
fn scale(index: u64) -> f64 {
    if index == 1 { 0.0 } else { 2f64.powi(index as i32 % 11) }
}

/// The file of A, with `n` x `n` matrices after the dimensions `batch`.
fn scaled_identities(batch: &[u64], n: u64) -> Vec<u8> {
    let entry = |e: u64| if (e % (n * n)).is_multiple_of(n + 1) { scale(e / (n * n)) } else { 0.0 };
    let shape = [batch, &[n, n]].concat();
    npy("<f8", &shape, &Vec::from_iter((0..shape.iter().product()).map(entry)))
}

/// A file whose values count up in C order.
fn counting(shape: &[u64], is_fortran: bool) -> Vec<u8> {
    let value = |flat: u64| match is_fortran {
        true => shape.iter().fold((0, flat), |(c, rest), n| (c * n + rest % n, rest / n)).0 as i32,
        false => flat as i32,
    };
    let values = Vec::from_iter((0..shape.iter().product()).map(value));
    with_header(1, &dictionary("<i4", is_fortran, shape), bytemuck::cast_slice(&values))
}

/// Checks the outputs for [`scaled_identities`] and [`counting`], whose matrices have the shape `each`.
#[track_caller]
fn check(folder: &Folder, [a, b, batch, each]: [&[u64]; 4]) {
    let ((shape, x), (status_shape, statuses)) =
        (folder.load::<f64>("x.npy"), folder.load::<u8>("s.npy"));
    assert_eq!((shape, &status_shape[..]), ([batch, each].concat(), batch));
    let len: u64 = each.iter().product();
    for (item, status) in (0..).zip(statuses) {
        let (scale, first) = (scale(position(a, batch, item)), position(b, batch, item) * len);
        assert_eq!(status, if scale == 0.0 { 2 } else { 0 }, "{a:?} {b:?} #{item}");
        for e in (0..len).filter(|_| status == 0) {
            assert_eq!(
                x[(item * len + e) as usize],
                (first + e) as f64 / scale,
                "{a:?} {b:?} #{item}"
            );
        }
    }
}

#[test]
fn shapes_are_numpys() {
    // The leading dimensions of A, of B and of X, and the rest of B's.
    let cases: [[&[u64]; 4]; 11] = [
        [&[], &[], &[], &[3]],
        [&[3], &[], &[3], &[3]],
        [&[3], &[], &[3], &[3, 3]],
        [&[], &[5], &[5], &[3, 2]],
        [&[5], &[1], &[5], &[3, 1]],
        [&[5], &[1, 5], &[1, 5], &[3, 1]],
        [&[4, 1], &[3], &[4, 3], &[3, 2]],
        [&[2, 1, 3, 1], &[4, 1, 2], &[2, 4, 3, 2], &[3, 1]],
        [&[2, 1], &[3], &[2, 3], &[3, 0]],
        [&[], &[0], &[0], &[3, 1]],
        [&[0, 1], &[3], &[0, 3], &[3, 1]],
    ];
    for case @ [a, b, batch, each] in cases {
        let folder = Folder::with("a.npy", &scaled_identities(a, 3));
        folder.write("b.npy", &counting(&[b, each].concat(), false));
        let is_flagged = a.iter().product::<u64>() > 1 && !batch.contains(&0);
        for backend in BACKENDS {
            let command = format!("solve a.npy b.npy -o x.npy --status s.npy --backend {backend}");
            folder.run(&command).exits(is_flagged.into());
            check(&folder, case);
        }
    }
}

#[test]
fn an_input_that_is_too_long_to_keep_is_read_again() {
    // Each A serves several chunks, and B has over 4 MiB.
    let case @ [a, b, _, each]: [&[u64]; 4] = [&[3, 1], &[17_001], &[3, 17_001], &[2, 16]];
    let folder = Folder::with("a.npy", &scaled_identities(a, 2));
    for (name, is_fortran) in [("b.npy", false), ("b.npy", true), ("-", false)] {
        let file = counting(&[b, each].concat(), is_fortran);
        folder.write("b.npy", &file);
        let command = format!("solve a.npy {name} -o x.npy --status s.npy --threads 1");
        Run::of(&mut folder.command(&command), &file).exits(1);
        check(&folder, case);
    }
}

#[test]
fn shapes_that_numpy_refuses_are_named() {
    let folder = Folder::with("a.npy", &scaled_identities(&[3], 2));
    let cases: [(&[u64], &str); 6] = [
        (&[2, 2, 3], "do not broadcast"),
        (&[0, 2, 3], "do not broadcast"),
        (&[3, 4, 1], "(..., 2, k)"),
        (&[12], "(2,)"),
        (&[], "(2,)"),
        (&[3, 2], "b[..., None]"),
    ];
    for (shape, cause) in cases {
        folder.write("b.npy", &counting(shape, false));
        folder.run("solve a.npy b.npy -o x.npy").fails(&["b.npy", "(3, 2, 2) of a.npy", cause]);
    }
    folder.write("a.npy", &npy("<f8", &[1 << 40, 1, 0, 0], &[0u8; 0]));
    folder.write("b.npy", &npy("<f8", &[1 << 40, 0, 1], &[0u8; 0]));
    folder.run("solve a.npy b.npy -o x.npy").fails(&["b.npy", "larger than any file"]);
    folder.run("solve - - -o x.npy").fails(&["only one"]);
    assert_eq!(folder.names(), ["a.npy", "b.npy"]);
}
