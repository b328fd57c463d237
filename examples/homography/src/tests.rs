use super::*;
use batchmat::Status;
use homography_kernel::homography;

/// Each point in turn is in line with two others or is not finite, on either side of a pair.
fn degenerate_pairs() -> [Vec<Quad<f32>>; 2] {
    let mut sides = [random_quads(16, 1), random_quads(16, 2)];
    for i in 0..16 {
        let (quad, k) = (&mut sides[i / 4 % 2][i], i % 4);
        let (a, b) = (quad[(k + 1) % 4], quad[(k + 2) % 4]);
        quad[k] = if i < 8 { [0, 1].map(|c| 0.3 * a[c] + 0.7 * b[c]) } else { [f32::NAN, 0.0] };
    }
    sides
}

/// What every engine gives, which must be the bits of a plain call.
fn homographies([from, to]: &[Vec<Quad<f32>>; 2]) -> (Vec<Homography<f32>>, Vec<Status>) {
    let plain = from.iter().zip(to).map(|(from, to)| homography(from, to).into_parts());
    let (expected, statuses): (Vec<_>, Vec<_>) = plain.unzip();
    for engine in engines().unwrap() {
        let mut maps = vec![Homography::zeros(); from.len()];
        assert_eq!(engine.map(Homographies, (from, to, &mut maps)).unwrap().statuses(), statuses);
        assert!(bytemuck::cast_slice::<_, u32>(&maps) == bytemuck::cast_slice::<_, u32>(&expected));
    }
    (expected, statuses)
}

#[test]
fn maps_take_their_points_to_within_a_hundredth_of_a_pixel() {
    let sides = [random_quads(2000, 1), random_quads(2000, 2)];
    let (maps, statuses) = homographies(&sides);
    assert_eq!(statuses, [Status::Ok; 2000]);
    for (i, map) in maps.iter().enumerate() {
        assert!(misses(map, sides[0][i], sides[1][i]).iter().all(|&miss| miss < 0.01), "{i}");
    }
}

#[test]
fn degenerate_points_are_flagged() {
    let (_, statuses) = homographies(&degenerate_pairs());
    assert!(statuses.iter().all(|status| !status.is_ok()), "{statuses:?}");
}

#[test]
fn the_program_runs() {
    main().unwrap();
}

#[cfg(feature = "cuda")]
#[test]
fn a_plan_gives_the_same_maps() -> Result<()> {
    use batchmat::cuda::{Device, DeviceBuffer, MapPlan, Stream};
    use batchmat::include_kernels;

    let (device, sides) = (Device::new(0)?, [random_quads(50, 1), random_quads(50, 2)]);
    let (from, to) = (
        DeviceBuffer::from_slice(&device, &sides[0])?,
        DeviceBuffer::from_slice(&device, &sides[1])?,
    );
    let (mut maps, mut statuses) =
        (DeviceBuffer::zeroed(&device, 50)?, DeviceBuffer::zeroed(&device, 50)?);
    let stream = Stream::new(&device)?;
    let plan = MapPlan::new(&device, include_kernels!("kernel.ptx"), Homographies)?;
    plan.map(&stream, (&from, &to, &mut maps), &mut statuses)?;
    assert_eq!((maps.to_vec()?, statuses.to_vec()?), homographies(&sides));
    Ok(())
}
