use futures_util::FutureExt;
use riposte_core::{Event, Latency, TurnId};

use crate::feed::{BACKLOG, EventFeed};

#[test]
fn a_subscriber_that_falls_behind_is_told_and_costs_the_others_nothing() {
    let feed = EventFeed::default();
    let (mut slow, mut quick) = (feed.subscribe(), feed.subscribe());
    for time_ms in 0..=BACKLOG as u64 {
        feed.publish(time_ms, &Event::Slept);
        assert_eq!(quick.next().now_or_never().unwrap().unwrap().json["time_ms"], time_ms);
    }
    let told = slow.next().now_or_never().unwrap().err().unwrap();
    assert!(told.message.contains("behind"), "{told}");
}

#[test]
fn the_latest_replies_are_kept_and_marked() {
    let feed = EventFeed::default();
    let reply = |turn| {
        feed.publish(
            0,
            &Event::reply_started(TurnId(turn), Latency::default(), &Default::default()),
        )
    };
    for turn in 1..=150 {
        reply(turn);
    }
    feed.publish(0, &Event::cut_off(TurnId(150)));
    feed.publish(0, &Event::typed(TurnId(151), "think hard".into()));
    for turn in [150, 152, 151] {
        reply(turn);
    }
    let replies = feed.catch_up().0;
    let marks = replies[96..].iter().map(|reply| {
        (reply["turn"].as_u64().unwrap(), reply["cut_off"] == true, reply["typed"] == true)
    });
    let expected =
        [(150, true, false), (150, false, false), (152, false, false), (151, false, true)];
    assert_eq!(marks.collect::<Vec<_>>(), expected);
}
