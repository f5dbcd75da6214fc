//! Riposte's kernels take over llama.cpp's graphs only while those keep the shape that they expect.

use riposte_core::{Cancel, LanguageModel, Slot, Task};
use riposte_native::kernels::{Runs, are_supported, take_runs};

use super::{ONE, smollm};

#[test]
fn every_product_and_attention_of_a_token_runs_on_our_kernels_for_the_device_and_for_clients() {
    const LAYERS: usize = 30;
    let ours = Runs { q4_products: 7 * LAYERS, q8_products: 1, attentions: LAYERS, misses: 0 };
    let expected = if are_supported() { ours } else { Runs::default() };
    let mut llama = smollm();
    let cancel = Cancel::new();
    for is_client in [false, true] {
        if is_client {
            llama.admit(ONE);
        }
        llama.begin(ONE, "What is the capital of France?", Task::Chat, &cancel).unwrap();
        while llama.next(ONE, Slot::Quick, &cancel).unwrap() == crate::phase::NO_TEXT {}
        assert_eq!(take_runs().misses, 0, "in the prompt");
        llama.next(ONE, Slot::Quick, &cancel).unwrap();
        assert_eq!(take_runs(), expected, "for a client: {is_client}");
    }
}
