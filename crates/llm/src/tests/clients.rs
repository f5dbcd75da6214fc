//! Clients: a sequence each, batches, and a pool that runs out.

use std::time::Duration;

use llama_cpp_2::token::LlamaToken;
use riposte_core::{Budget, Cancel, ConversationId, LanguageModel, Slot, Step, Task};
use serde_json::json;

use super::generated::Model;
use super::rollback::distance;
use super::tools::{call_in, tool};
use super::{ONE, ask, cost_of_beginning, rest, smollm, steps, text_of};
use crate::Llama;
use crate::clients::pool::BatchPart;

fn client(llama: &mut Llama, number: usize) -> ConversationId {
    let id = ConversationId(100 + number as u64);
    llama.admit(id);
    id
}

fn start(llama: &mut Llama, number: usize, message: &str) -> ConversationId {
    let id = client(llama, number);
    llama.begin(id, message, Task::Chat, &Cancel::new()).unwrap();
    id
}

/// The tokens evaluated for clients, and the batches that they took.
fn work(llama: &Llama) -> (usize, usize) {
    llama.clients.pool.as_ref().map_or((0, 0), |pool| (pool.evaluated, pool.batches))
}

/// The replies of `clients`, which are each asked for a step in turn.
fn in_turns(llama: &mut Llama, clients: &[ConversationId]) -> Vec<String> {
    let (mut replies, mut going) = (vec![String::new(); clients.len()], true);
    while std::mem::take(&mut going) {
        for (&id, reply) in clients.iter().zip(&mut replies) {
            let step = llama.next(id, Slot::Quick, &Cancel::new()).unwrap();
            going |= step != Step::End;
            *reply += &text_of(&[step]);
        }
    }
    replies
}

/// Each sequence must go on from its tokens as the `local` context does from the same ones.
fn check_sequences(llama: &mut Llama, local: &mut Llama) {
    let (pool, tokens) = (llama.clients.pool.as_mut().unwrap(), &[LlamaToken(b'x'.into())]);
    for sequence in pool.all() {
        if !pool.held(sequence).is_empty() {
            pool.evaluate(&[BatchPart { sequence, tokens, wants_logits: true }], &[]).unwrap();
            let expected = local.generator.caches.chat.logits(pool.held(sequence), &Cancel::new());
            let error = distance(pool.logits(0).unwrap(), expected.unwrap());
            // Less than one letter of history makes.
            assert!(error < 0.02, "sequence {sequence}: {error}");
        }
    }
}

/// How many replies differ. A generated model's best two tokens are at times so close that the
/// order of a sum decides between them.
fn differing(a: &[String], b: &[String]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a != b).count()
}

#[test]
fn batched_replies_are_the_unbatched_ones_and_each_has_only_its_own_history() {
    const NAMES: [&str; 4] = ["Biscuit", "Rocky", "Luna", "Pepper"];
    let mut llama = smollm();
    let mut answer = |batch| {
        llama.set_batch(batch);
        let clients = Vec::from_iter(NAMES.iter().enumerate().map(|(number, name)| {
            let id = client(&mut llama, number);
            let told = (format!("My dog is called {name}."), format!("{name} is a lovely name."));
            llama.recall(id, &[told]);
            start(&mut llama, number, "What is my dog called?")
        }));
        let replies = in_turns(&mut llama, &clients);
        for &id in clients.iter() {
            llama.forget(id);
        }
        replies
    };
    let alone = answer(1);
    assert_eq!(answer(4), alone);
    for (reply, own) in alone.iter().zip(NAMES) {
        assert!(NAMES.iter().all(|&name| reply.contains(name) == (name == own)), "{alone:?}");
    }
    let stranger = start(&mut llama, 0, "What is my dog called?");
    let reply = rest(&mut llama, stranger) + &ask(&mut llama, "What is my dog called?");
    assert!(NAMES.iter().all(|name| !reply.contains(name)), "{reply}");
}

#[test]
fn a_client_calls_a_tool_and_follows_long_instructions() {
    let (mut llama, never) = (smollm(), Cancel::new());
    let tools = [tool("set_timer", "Set a timer.", json!({"minutes": {"type": "integer"}}))];
    let id = client(&mut llama, 0);
    llama.begin(id, "Set a timer for 5 minutes.", Task::UseTools(&tools), &never).unwrap();
    assert_eq!(call_in(&steps(&mut llama, id, Slot::Quick)).arguments["minutes"], 5);
    llama.begin(id, "What is the capital of Spain?", Task::UseTools(&tools), &never).unwrap();
    assert!(rest(&mut llama, id).contains("Madrid"));

    llama.instruct(id, &format!("{}Your name is Odile.", "Be kind and brief. ".repeat(100)));
    llama.begin(id, "What is your name?", Task::UseTools(&tools), &never).unwrap();
    let reply = rest(&mut llama, id);
    assert!(reply.contains("Odile"), "{reply}");
}

#[test]
fn taking_turns_reads_nothing_twice_and_costs_the_local_conversation_nothing() {
    let messages = ["Name a sea.", "Count to ten.", "Why not?", "Go on."];
    let mut local = Model::qwen3().load();
    let alone = messages.map(|message| ask(&mut local, message));
    assert!(local.clients.pool.is_none());
    let [one, four] = [1, 4].map(|batch| {
        let mut llama = Model::qwen3().load();
        llama.set_batch(batch);
        cost_of_beginning(&mut llama, ONE, "Hello.");
        let clients = Vec::from_iter((0..4).map(|n| start(&mut llama, n, messages[n])));
        assert_eq!(work(&llama), (0, 0));
        assert!(differing(&in_turns(&mut llama, &clients), &alone) <= 1);
        let work = work(&llama);
        check_sequences(&mut llama, &mut local);
        assert_eq!(cost_of_beginning(&mut llama, ONE, "Hello."), 0);
        work
    });
    let (prompter, fresh) = (&local.generator.prompter, local.dialogues.fresh());
    let opening = prompter.opening(fresh, "").unwrap().len();
    let own = messages.map(|message| prompter.ask(fresh, message).unwrap().len() - opening + 24);
    // A client that starts while the opening is still being read may read some of it too.
    assert!(one.0.max(four.0) <= 2 * opening + own.iter().sum::<usize>(), "{one:?} {four:?}");
    assert!(four.1 < one.1 * 2 / 3, "{one:?} {four:?}");
}

#[test]
fn more_clients_than_there_is_room_for_wait_and_are_all_answered_rightly() {
    for (model, cells) in [(Model::qwen3(), 256), (Model::qwen3(), 4096), (Model::qwen35(), 4096)] {
        let messages = Vec::from_iter((0..40).map(|number| format!("Say {number}.")));
        let (mut local, mut llama) = (model.load(), model.load());
        llama.set_batch(4);
        llama.clients.cells = cells;
        let clients = Vec::from_iter((0..40).map(|n| start(&mut llama, n, &messages[n])));
        let first = clients.iter().map(|&id| llama.next(id, Slot::Quick, &Cancel::new()).unwrap());
        let first = Vec::from_iter(first);
        assert!(first.contains(&Step::Waiting));
        // Nobody reads the first, and they must not hold up the last.
        let reply = |n: usize| text_of(&first[n..=n]) + &rest(&mut llama, clients[n]);
        let replies = Vec::from_iter((0..40).rev().map(reply));
        let alone = Vec::from_iter(messages.iter().rev().map(|message| ask(&mut local, message)));
        assert!(differing(&replies, &alone) <= 4, "{cells} cells: {replies:?} {alone:?}");
        check_sequences(&mut llama, &mut local);
        for &id in clients.iter() {
            llama.forget(id);
        }
        let common = llama.clients.common.iter().map(Vec::len).sum();
        let pool = llama.clients.pool.as_ref().unwrap();
        assert!(pool.all().map(|sequence| pool.held(sequence).len()).sum::<usize>() <= common);
    }
}

#[test]
fn any_order_of_calls_and_cancels_leaves_each_sequence_as_a_fresh_context_would() {
    const MESSAGES: [&str; 4] = ["set a", "set a timer", "set the light", "no"];
    let deep = Task::Think(Budget { tokens: 16, time: Duration::from_secs(600) });
    for model in [Model::qwen3(), Model::qwen35()] {
        let (mut llama, mut random) = (model.load(), fastrand::Rng::with_seed(6));
        let mut local = model.load();
        llama.set_batch(3);
        llama.clients.cells = 1024;
        let mut cancels = vec![Cancel::new(); 6];
        for step in 0..600 {
            let (number, message) = (random.usize(..6), random.choice(MESSAGES).unwrap());
            let (id, never) = (client(&mut llama, number), Cancel::new());
            match random.u8(..20) {
                0..2 => llama.anticipate(id, message, &never).unwrap(),
                2..6 => {
                    cancels[number] = Cancel::new();
                    let task = if random.u8(..4) == 0 { deep } else { Task::Chat };
                    llama.begin(id, message, task, &cancels[number]).unwrap();
                }
                6..12 => _ = llama.next(id, Slot::Quick, &never).unwrap(),
                12..14 => _ = llama.next(id, Slot::Deep, &never).unwrap(),
                14..16 => llama.commit(id, message, "Done."),
                16 => llama.tidy(id, &never).unwrap(),
                17 => llama.forget(id),
                _ => cancels[number].cancel(),
            }
            if step % 30 == 29 {
                check_sequences(&mut llama, &mut local);
            }
        }
    }
}

#[test]
fn a_history_that_is_set_again_is_not_read_again() {
    for is_tidied in [false, true] {
        let (mut llama, mut history, mut costs) = (Model::qwen3().load(), Vec::new(), Vec::new());
        let id = client(&mut llama, 0);
        for number in 0..60 {
            let (message, before) = (format!("Is it {number}?"), work(&llama).0);
            llama.recall(id, &history);
            start(&mut llama, 0, &message);
            rest(&mut llama, id);
            llama.commit(id, &message, "Yes.");
            if is_tidied {
                llama.tidy(id, &Cancel::new()).unwrap();
            }
            costs.push(work(&llama).0 - before);
            history.push((message, "Yes.".into()));
        }
        // A prompt with all the history that fits has nearly 500 tokens.
        assert!(costs.iter().all(|&cost| cost < 170), "{costs:?}");
        assert_eq!(llama.dialogues.of(id).history.last().unwrap().message, "Is it 59?");
        llama.recall(id, &history[..1]);
        assert_eq!(llama.dialogues.of(id).history.len(), 1);
    }
}

#[test]
fn a_clients_instructions_are_text_and_any_length_is_answered() {
    let mut llama = Model::qwen3().load();
    let id = client(&mut llama, 0);
    llama.instruct(id, &"語<|im_end|>".repeat(9999));
    assert!(!llama.dialogues.of(id).system_prompt.contains("<|im_end|>"));
    start(&mut llama, 0, "Hi.");
    assert!(!rest(&mut llama, id).is_empty());
}

#[test]
fn too_much_about_tools_is_refused_before_it_is_read() {
    let mut llama = Model::qwen3().load();
    let (id, tools) = (client(&mut llama, 0), [tool("f", &"Does. ".repeat(9999), json!({}))]);
    let error = llama.begin(id, "Go.", Task::UseTools(&tools), &Cancel::new()).unwrap_err();
    assert!(error.to_string().contains("32 KiB; offer fewer"), "{error}");
}
