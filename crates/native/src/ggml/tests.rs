use riposte_core::Cancel;

use super::*;

#[test]
fn a_graph_runs_again_on_new_inputs_even_after_a_cancelled_run() {
    let mut session = Session::new(2, false, 64).unwrap();
    let weights = session.store().add(DataType::F16, [2, 2], Role::Projection).unwrap();
    session.store().write_floats(weights, &[1.0, 2.0, 3.0, 4.0]);
    session.build(|graph| Some(graph.input(DataType::F32, [2, 1]).project(weights))).unwrap();
    let mut run = |input: [f32; 2], cancel: &Cancel| {
        let mut output = Vec::new();
        let result = session.run(&[Input::Floats(&input)], &mut output, cancel);
        session.rest();
        result.map(|()| output)
    };
    assert_eq!(run([1.0, 1.0], &Cancel::new()).unwrap(), [3.0, 7.0]);
    let cancelled = Cancel::new();
    cancelled.cancel();
    assert!(matches!(run([1.0, 1.0], &cancelled), Err(GgmlError::Cancelled)));
    assert_eq!(run([0.0, -1.0], &Cancel::new()).unwrap(), [-2.0, -4.0]);
}

#[test]
fn a_bias_of_ln_3_counts_a_key_three_times() {
    let mut session = Session::new(1, false, 64).unwrap();
    let cache = session.store().add(DataType::F16, [64, 2], Role::General).unwrap();
    let built = session.build(|graph| {
        graph.input(DataType::F32, [64, 2]).write_to(graph.get(cache));
        let (query, bias) =
            (graph.input(DataType::F32, [64, 1]), graph.input(DataType::F16, [2, 1]));
        Some(query.attend(graph.get(cache), graph.get(cache), Some(bias)))
    });
    built.unwrap();
    let (rows, mut output) = ([[0.0; 64], [1.0; 64]].concat(), Vec::new());
    let inputs =
        [Input::Floats(&rows), Input::Floats(&[0.0; 64]), Input::Floats(&[0.0, 3f32.ln()])];
    session.run(&inputs, &mut output, &Cancel::new()).unwrap();
    assert!(output.len() == 64 && output.iter().all(|value| (value - 0.75).abs() < 0.01));
    assert_eq!(DataType::F16.to_floats(&session.store().read(cache)).unwrap(), rows);
}

#[test]
fn a_discarded_tensor_loses_only_its_own_pages() {
    let mut session = Session::new(1, false, 64).unwrap();
    let (store, ones) = (session.store(), vec![1; 1 << 18]);
    let tensors = [(); 3].map(|()| store.add(DataType::F32, [1 << 16, 1], Role::General).unwrap());
    for &tensor in tensors.iter() {
        store.write(tensor, &ones);
    }
    store.discard(tensors[1]);
    assert!(store.read(tensors[0]) == ones && store.read(tensors[2]) == ones);
    assert_eq!(store.read(tensors[1])[1 << 17], u8::from(!cfg!(target_os = "linux")));
}
