//! The kernels against plain arithmetic. On a CPU that they do not serve, these test ggml's.

use riposte_core::Cancel;

use super::comparison::numbers;
use super::{Runs, are_supported, take_runs};
use crate::ggml::{DataType, Input, Role, Session};

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn run(session: &mut Session, inputs: &[Input<'_>]) -> Vec<f32> {
    let mut output = Vec::new();
    session.run(inputs, &mut output, &Cancel::new()).unwrap();
    session.rest();
    output
}

#[test]
fn a_product_is_right_for_any_number_of_rows_and_threads() {
    check_product::<96>();
}

#[test]
fn a_product_is_right_where_blocks_go_in_pairs() {
    check_product::<128>();
    check_product::<1344>();
}

fn check_product<const WIDTH: usize>() {
    const OUTPUTS: usize = 40;
    let mut levels: Vec<_> =
        numbers(WIDTH * OUTPUTS, 1).iter().map(|x| (x * 8.0 + 8.0) as u8).collect();
    // With a row of equal inputs, this gives the largest sum that there can be.
    levels[..32].fill(15);
    levels[WIDTH..WIDTH + 32].fill(0);
    let (mut bytes, mut weights) = (Vec::new(), Vec::new());
    for (index, block) in levels.chunks(32).enumerate() {
        let (half, scale) = [(0x3C00u16, 1.0), (0xB800, -0.5), (0x3400, 0.25)][index % 7 % 3];
        bytes.extend(half.to_le_bytes());
        bytes.extend((0..16).map(|i| block[i] | block[i + 16] << 4));
        weights.extend(block.iter().map(|&level| (f32::from(level) - 8.0) * scale));
    }
    for threads in [1, 3] {
        let mut session = Session::new(threads, false, 16).unwrap();
        let tensor =
            session.store().add(DataType::Q4_0, [WIDTH, OUTPUTS], Role::Projection).unwrap();
        session.store().write(tensor, &bytes);
        for rows in [1, 2, 5, 6, 7, 67, 131] {
            let mut inputs = numbers(WIDTH * rows, 2);
            inputs[..32].fill(1.0);
            inputs[32..64].fill(0.0);
            let shape = [WIDTH, rows];
            session.build(|graph| Some(graph.input(DataType::F32, shape).project(tensor))).unwrap();
            let output = run(&mut session, &[Input::Floats(&inputs)]);
            assert_eq!(output.len(), rows * OUTPUTS);
            for (index, got) in output.iter().enumerate() {
                let row = &inputs[index / OUTPUTS * WIDTH..][..WIDTH];
                let wanted = dot(row, &weights[index % OUTPUTS * WIDTH..]);
                // Five times the usual error from rounding the inputs to 8 bits.
                let margin = 0.04 * (WIDTH as f32).sqrt();
                assert!((got - wanted).abs() < margin, "{rows} rows, {index}: {got} for {wanted}");
            }
        }
    }
}

#[test]
fn a_product_of_one_row_with_8_bit_weights_is_right() {
    let (row, weights) = (numbers(64, 7), numbers(64 * 5, 8));
    let mut bytes = Vec::new();
    for block in weights.chunks(32) {
        // The scale is 1/128, so that the levels reach -128.
        bytes.extend(0x2000u16.to_le_bytes());
        bytes.extend(block.iter().map(|weight| (weight * 128.0) as i8 as u8));
    }
    let mut session = Session::new(2, false, 16).unwrap();
    let tensor = session.store().add(DataType::Q8_0, [64, 5], Role::General).unwrap();
    session.store().write(tensor, &bytes);
    session.build(|graph| Some(graph.input(DataType::F32, [64, 1]).project(tensor))).unwrap();
    let output = run(&mut session, &[Input::Floats(&row)]);
    assert_eq!(output.len(), 5);
    for (got, weights) in output.iter().zip(weights.chunks(64)) {
        assert!((got - dot(&row, weights)).abs() < 0.05, "{output:?}");
    }
}

#[test]
fn attention_is_right_for_any_number_of_queries_and_keys() {
    check_attention(2, 2);
}

#[test]
fn attention_is_right_where_a_group_of_heads_shares_its_keys() {
    for (heads, key_heads) in [(9, 3), (8, 2), (5, 1)] {
        check_attention(heads, key_heads);
    }
}

fn check_attention(heads: usize, key_heads: usize) {
    let mut session = Session::new(3, false, 32).unwrap();
    let shapes = [
        (64, 1, 1),
        (64, 1, 37),
        (64, 2, 65),
        (64, 3, 32),
        (64, 5, 19),
        (128, 1, 70),
        (128, 7, 8),
        (64, 70, 91),
        (64, 6, 400),
        (64, 29, 5),
        (64, 13, 200),
    ];
    // With no sequences, every query has the first one's biases.
    let cases = shapes.into_iter().flat_map(|shape| [0, 1, 3].map(|sequences| (shape, sequences)));
    for ((size, queries, count), sequences) in cases {
        let width = heads * size;
        let key_width = key_heads * size;
        let q: Vec<_> = numbers(width * queries, 3).iter().map(|x| x * 8.0).collect();
        let [k, v] = [4, 5].map(|seed| numbers(key_width * count, seed));
        let mut bias = numbers(count * queries, 6);
        for (query, row) in bias.chunks_mut(count).enumerate() {
            row[count.min(count / 2 + query + 1)..].fill(f32::NEG_INFINITY);
            // Sequences share the first key, take turns at the others, and leave a stretch unused.
            let is_others = |key| key % sequences != query % sequences || (50..150).contains(&key);
            for key in (1..count).filter(|&key| sequences > 1 && is_others(key)) {
                row[key] = f32::NEG_INFINITY;
            }
        }
        if sequences == 0 {
            bias = bias[..count].repeat(queries);
        }
        let built = session.build(|graph| {
            let q = graph.input(DataType::F32, [width, queries]);
            let [k, v] = [(); 2].map(|()| graph.input(DataType::F16, [key_width, count]));
            let bias = graph.input(DataType::F16, [count, queries]);
            Some(q.attend(k.stack_columns(size), v.stack_columns(size), Some(bias)))
        });
        built.unwrap();
        let output = run(&mut session, &[&q, &k, &v, &bias].map(|values| Input::Floats(values)));
        assert_eq!(output.len(), q.len());
        let runs = take_runs();
        // With more queries, some CPUs keep ggml's kernel.
        if queries < 64 {
            assert_eq!(runs, Runs { attentions: usize::from(are_supported()), ..Runs::default() });
        }

        for (index, (got, q)) in output.chunks(size).zip(q.chunks(size)).enumerate() {
            let at = |key: usize| key * key_width + index % heads / (heads / key_heads) * size;
            let bias = &bias[index / heads * count..];
            let logit = |key| dot(q, &k[at(key)..]) / (size as f32).sqrt() + bias[key];
            let weights: Vec<_> = (0..count).map(|key| logit(key).exp()).collect();
            for (column, got) in got.iter().enumerate() {
                let values: Vec<_> = (0..count).map(|key| v[at(key) + column]).collect();
                let wanted = dot(&weights, &values) / weights.iter().sum::<f32>();
                assert!((got - wanted).abs() < 0.01, "{queries} by {count}: {got} for {wanted}");
            }
        }
    }
}
