//! Tables whose pieces lie apart on the device, and pieces that are decoded alone.

#![expect(clippy::single_range_in_vec_init, reason = "a request is a list of ranges")]

use std::ops::Range;

use fastrand::Rng;
use shufflepack_cuda::{Codec, CompressPlan, DecompressPlan, Gpu, PieceInput, PieceOutput, Stream};
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Encodings, Error, Format, Frame, Header, Kind, Position, Result, reference};
use shufflepack_tests::damage::{is_refusal, seal, small_frames};
use shufflepack_tests::device::{Device, Guarded, Input, run_on_gpu};
use shufflepack_tests::samples::{SAMPLES, named, noise};

type Pieces = Vec<(Kind, Vec<u8>)>;

const POSITION: Position = Position { index: 3, last: false, ..Position::ALONE };

/// As Arrow would hold them, with no padding.
fn pieces_of(input: &Input) -> Pieces {
    let mut rest = &input.bytes[..];
    let mut pieces = Pieces::new();
    for piece in input.layout.pieces() {
        let bytes = rest.split_off(..piece.bytes as usize).unwrap();
        let values = &bytes[..bytes.len() - usize::from(piece.tail_bytes)];
        if piece.kind == Kind::Offsets32 {
            pieces.last_mut().unwrap().1.truncate(u32::from_le_bytes(*values.last_chunk().unwrap()) as usize);
        }
        pieces.push((piece.kind, values.to_vec()));
    }
    pieces
}

fn strings(rows: impl Iterator<Item = String>, kind: Kind) -> Pieces {
    let mut text = Vec::new();
    let mut offsets = vec![0; kind.value_bytes()];
    for row in rows {
        text.extend(row.bytes());
        offsets.extend(&text.len().to_le_bytes()[..kind.value_bytes()]);
    }
    vec![(Kind::Text, text), (kind, offsets)]
}

/// Gives each piece an allocation of its own, and has the reference decoder read the frames.
fn compress(skew: usize, tables: &[Pieces]) -> Result<Vec<Vec<u8>>> {
    let gpu = Gpu::open(0)?;
    let upload = |(kind, bytes): &(Kind, Vec<u8>)| (*kind, Guarded::holding(&gpu, skew, bytes).unwrap());
    let buffers: Vec<Vec<_>> = tables.iter().map(|pieces| pieces.iter().map(upload).collect()).collect();
    let inputs: Vec<Vec<_>> = buffers
        .iter()
        .map(|pieces| pieces.iter().map(|(kind, buffer)| PieceInput { kind: *kind, bytes: buffer.slice() }).collect())
        .collect();
    let inputs: Vec<_> = inputs.iter().map(|pieces| (&pieces[..], POSITION)).collect();
    let frames = run_on_gpu(&gpu, skew, CompressPlan::from_pieces(&inputs)?.of_partitions())?;
    for (index, (pieces, frame)) in tables.iter().zip(&frames).enumerate() {
        let joined: Vec<u8> = pieces.iter().flat_map(|(_, bytes)| bytes).copied().collect();
        assert!(reference::decode(frame).unwrap() == joined, "table {index} with a skew of {skew}");
        assert_eq!(Header::parse(frame).unwrap().position, POSITION);
    }
    Ok(frames)
}

/// Returns the bytes of each range of each frame, one range after another.
fn decompress(skew: usize, requests: &[(&[u8], Vec<Range<usize>>)]) -> Result<Vec<Vec<u8>>> {
    let gpu = Gpu::open(0)?;
    let allocate = |range: &Range<usize>| (range.start as u64, Guarded::empty(&gpu, skew, range.len() as u64).unwrap());
    let mut buffers: Vec<(Guarded, Vec<_>)> = requests
        .iter()
        .map(|(frame, ranges)| (Guarded::holding(&gpu, skew, frame).unwrap(), ranges.iter().map(allocate).collect()))
        .collect();
    let plan = DecompressPlan::from_pieces(buffers.iter_mut().map(|(frame, outputs)| {
        let outputs =
            outputs.iter_mut().map(|(start, output)| PieceOutput { start: *start, bytes: output.slice_mut() });
        (frame.slice(), outputs.collect())
    }))?;
    let mut scratch = Guarded::empty(&gpu, skew, plan.scratch_bytes())?;
    let outcome = Codec::current()?.decompress(&plan, scratch.slice_mut(), Stream::PER_THREAD);
    scratch.download()?;
    let outputs = buffers.iter().flat_map(|(_, outputs)| outputs).map(|(_, output)| output.download());
    let outputs = outputs.collect::<Result<_>>()?;
    outcome.map(|()| outputs)
}

fn has_string_dictionaries(frame: &[u8]) -> bool {
    Frame::parse(frame).unwrap().pieces().iter().any(|piece| piece.tiles.is_empty())
}

/// The least sets of pieces that can be decoded: each alone, but for text that its offsets' dictionaries hold.
fn units(frame: &[u8]) -> Vec<Vec<Range<usize>>> {
    let frame = Frame::parse(frame).unwrap();
    let units = frame.pieces().split_inclusive(|piece| !piece.tiles.is_empty());
    units.map(|pieces| pieces.iter().map(|piece| piece.bytes.clone()).collect()).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn pieces_at_any_alignment_make_the_frame_of_their_concatenation() {
    let mut tables: Vec<Pieces> = SAMPLES.iter().map(|sample| pieces_of(&sample.input(130))).collect();
    tables.push(tables.concat());
    tables.push(Pieces::new());
    for value_count in [0, 1, 3] {
        tables.push(Kind::ALL.map(|kind| (kind, vec![7; value_count * kind.value_bytes()])).to_vec());
    }
    for skew in [0, 1, 4, 10] {
        compress(skew, &tables).unwrap();
    }
}

#[test]
#[ignore = "needs a GPU"]
fn pieces_that_lie_apart_shrink_as_one_buffer_does() {
    for sample in SAMPLES {
        let input = sample.input(2100);
        let apart = compress(0, &[pieces_of(&input)]).unwrap().remove(0).len();
        let together = Device::gpu().compress(&[input]).remove(0).len();
        assert!(apart <= together + together / 20, "{}: {apart} bytes against {together}", sample.name);
    }
}

/// The lengths take each width of strip, and end at, before and after a quad's end. Random bytes are stored.
#[test]
#[ignore = "needs a GPU"]
fn text_comes_back_and_shrinks_alike_at_any_alignment() {
    let prose = pieces_of(&named("comments").input(3000)).remove(0).1;
    let random_bytes = noise(&mut Rng::with_seed(1), 9001);
    let texts = [2001, 4096, 4097, 8191, 70_000].map(|length| &prose[..length]);
    let tables: Vec<Pieces> =
        texts.iter().chain([&&random_bytes[..]]).map(|text| vec![(Kind::Text, text.to_vec())]).collect();
    let aligned = compress(0, &tables).unwrap();
    for skew in [1, 4, 6, 8, 11, 15] {
        for (frame, aligned) in compress(skew, &tables).unwrap().iter().zip(&aligned) {
            // Threads race as they count symbols.
            assert!(frame.len().abs_diff(aligned.len()) <= aligned.len() / 20, "a skew of {skew}");
        }
    }
}

/// Each text fills its allocation, so a memory checker sees a read past its last string.
#[test]
#[ignore = "needs a GPU"]
fn text_with_nothing_after_it_gets_dictionaries() {
    let words =
        |length: usize, count| (0..count).map(move |row: usize| ["a", "b", "c"][row * row % 7 % 3].repeat(length));
    let mut tables: Vec<_> = (1..=40).map(|length| strings(words(length, 300), Kind::Offsets32)).collect();
    tables.push(strings(words(70, 300).chain([String::new()]), Kind::Offsets64));
    tables.push(strings(words(9, 25_000), Kind::Offsets32));
    for skew in [0, 4] {
        assert!(compress(skew, &tables).unwrap().iter().all(|frame| has_string_dictionaries(frame)));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn lz4_is_tried_on_pieces_that_lie_apart() {
    let period = pieces_of(&named("random bits").input(700)).remove(0).1;
    let dates = pieces_of(&named("dates").input(3000)).remove(0);
    let table =
        vec![(Kind::Int64, period.repeat(3)), dates, (Kind::Int64, period.repeat(15)), (Kind::Bytes, period.repeat(2))];
    for skew in [0, 3] {
        let frame = compress(skew, std::slice::from_ref(&table)).unwrap().remove(0);
        let kinds: Vec<_> = Frame::parse(&frame).unwrap().pieces().iter().map(|piece| piece.kind).collect();
        assert_eq!(kinds, [Kind::Bytes, Kind::Int32, Kind::Bytes, Kind::Bytes]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_piece_of_broken_values_is_refused() {
    assert!(matches!(compress(0, &[vec![(Kind::Int32, vec![0; 18])]]), Err(Error::InvalidArgument(_))));
}

#[test]
#[ignore = "needs a GPU"]
fn any_whole_pieces_are_decoded_alone() {
    let names = ["dates", "categories", "comments", "long shared prefixes", "prices", "flags", "few keys"];
    let input = Input::of_columns("mixed", &names.map(|name| named(name).column(1500)));
    for (writer, skew) in [(Device::Cpu, 0), (Device::gpu(), 3)] {
        let frame = writer.compress(std::slice::from_ref(&input)).remove(0);
        assert!(has_string_dictionaries(&frame));
        assert!(Frame::parse(&frame).unwrap().pieces().iter().any(|piece| piece.kind == Kind::Bytes));
        let mut choices = units(&frame);
        let all = choices.concat();
        let every_other = choices.iter().step_by(2).flatten().cloned().collect();
        let neighbours_as_one = vec![0..all[2].end, all[3].start..all[3].start];
        choices.extend([every_other, neighbours_as_one, all.into_iter().rev().collect(), Vec::new()]);

        let requests: Vec<_> = choices.iter().map(|ranges| (&frame[..], ranges.clone())).collect();
        for (range, output) in choices.concat().into_iter().zip(decompress(skew, &requests).unwrap()) {
            assert!(output == input.bytes[range.clone()], "{range:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn outputs_that_are_not_whole_pieces_are_refused() {
    let input = Input::of_columns("two", &[named("dates").column(500), named("flags").column(500)]);
    let frame = Device::Cpu.compress(std::slice::from_ref(&input)).remove(0);
    let [dates, text, offsets] = units(&frame).concat().try_into().unwrap();
    let cases = [
        (vec![0..dates.end - 4], "cuts the piece at byte 0"),
        (vec![4..dates.end], "cuts the piece at byte 0"),
        (vec![0..8, 8..dates.end], "cuts the piece at byte 0"),
        (vec![0..dates.end + 1], "cuts"),
        (vec![text.clone()], "only with its offsets"),
        (vec![offsets.clone()], "only with its offsets"),
        (vec![text.start..offsets.end + 1], "passes the end"),
        (vec![offsets.end + 8..offsets.end + 9], "passes the end"),
        (vec![dates.clone(), dates], "two outputs"),
        (vec![usize::MAX - 1..usize::MAX], "exceeds the limit"),
    ];
    for (ranges, words) in cases {
        let outcome = decompress(1, &[(&frame, ranges)]);
        assert!(matches!(&outcome, Err(Error::InvalidArgument(message)) if message.contains(words)), "{outcome:?}");
    }
    let stock = Device::Cpu.compress_as(&[input], Format::Lz4(ChunkSize::default()), Encodings::ALL).remove(0);
    assert!(is_refusal(decompress(1, &[(&stock, vec![text])])));
    assert!(is_refusal(decompress(1, &[(&[], Vec::new())])));
}

#[test]
#[ignore = "needs a GPU"]
fn damage_is_found_even_in_pieces_that_are_not_decoded() {
    let input = Input::of_columns("two", &[named("runs").column(40), named("flags").column(40)]);
    let frame = Device::Cpu.compress(&[input]).remove(0);
    let first = units(&frame).remove(0);
    for byte in 0..frame.len() {
        let mut damaged = frame.clone();
        damaged[byte] ^= 1 << (byte % 8);
        assert!(is_refusal(decompress(1, &[(&damaged, first.clone())])), "byte {byte}");
    }
}

/// The guards around each output show a write that strays.
#[test]
#[ignore = "needs a GPU"]
fn damage_under_a_right_checksum_gives_an_error_or_what_the_reference_gives() {
    for (frame, _) in small_frames() {
        let ranges = units(&frame).concat();
        for byte in 8..frame.len().min(64) {
            let mut damaged = frame.clone();
            damaged[byte] ^= 1 << (byte % 5);
            seal(&mut damaged);
            let outcome = decompress(1, &[(&damaged, ranges.clone())]);
            match reference::decode(&damaged) {
                Ok(buffer) if units(&damaged).concat() == ranges => {
                    assert!(outcome.unwrap().concat() == buffer, "byte {byte}")
                }
                _ => assert!(outcome.is_err(), "byte {byte}"),
            }
        }
    }
}
