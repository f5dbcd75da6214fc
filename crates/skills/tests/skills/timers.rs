//! Timers from setting to dismissal.

use crate::{HOUR, Host, MINUTE};

#[test]
fn a_plan_does_nothing_until_it_is_applied() {
    let mut host = Host::new("en");
    let plan = host.plan("one minute timer").unwrap();
    assert_eq!(host.due_in(), None);
    host.wait(2);
    host.skills.lock().apply(plan, &host.now);
    assert!(host.plan("cancel the timer").is_some());
    assert_eq!(host.due_in(), Some(60));
}

#[test]
fn a_stale_plan_leaves_a_newer_timer_alone() {
    let mut host = Host::new("en");
    host.say("one minute timer");
    let stale = host.plan("cancel the timer").unwrap();
    host.say("cancel the timer");
    host.say("two minute timer");
    host.skills.lock().apply(stale, &host.now);
    assert_eq!(host.due_in(), Some(120));
}

#[test]
fn a_timer_can_be_changed_while_it_runs() {
    let mut host = Host::new("en");
    host.say("set an egg timer for 10 minutes");
    host.wait(30);
    host.talk("
        how long is left => The egg timer has 9 minutes and 30 seconds left.
        extend the eggs timer for 2 more minutes => Added 2 minutes. 11 minutes and 30 seconds to go.
        take 90 seconds off the 10 minute timer => Took off 1 minute and 30 seconds. 10 minutes to go.
        shorten the timer by an hour => The egg timer has only 10 minutes left.
        add 7 days to the timer => That's too long. The most is 7 days.
        resume the timer => That isn't paused.
        pause the timer => Paused the egg timer.
    ");
    host.wait(HOUR);
    assert_eq!(host.due_in(), None);
    host.talk(
        "check my timers => The egg timer is paused with 10 minutes left.
         start the timer => Resumed the egg timer.",
    );
    assert_eq!(host.due_in(), Some(10 * MINUTE));
    host.talk("change the timer to 1 minute => Egg timer set for 1 minute.");
    assert_eq!(host.due_in(), Some(MINUTE));
}

#[test]
fn a_timer_rings_until_it_is_dismissed() {
    for word in ["Stop.", "okay", "Okay, thanks!", "turn off the alarm", "stop the timer"] {
        let mut host = Host::new("en");
        host.say("one minute timer");
        host.say("two hour timer");
        host.wait(59);
        assert_eq!(host.ring(), None);
        host.wait(1);
        assert!(host.plan("okay").is_none(), "it has not been heard yet");
        for _ in 0..3 {
            assert_eq!(host.due_in(), Some(0));
            assert_eq!(host.ring().unwrap(), "Your 1 minute timer is done.");
            host.wait(20 * MINUTE);
        }
        assert_eq!(host.say(word), "Okay.");
        assert_eq!(host.due_in(), Some(59 * MINUTE), "{word}");
        assert!(!host.skills.lock().dismiss(&host.now));
    }
}

#[test]
fn missing_details_are_asked_for() {
    let mut host = Host::new("en");
    host.talk("
        cancel the timer => You have no timers.
        set a rice timer => For how long?
        Twenty minutes. => Rice timer set for 20 minutes.
        5 minute timer => Timer set for 5 minutes.
        pause the soup timer => I can't find that timer. You have the rice timer and the 5 minute timer.
        extend the timer => Which one: the rice timer or the 5 minute timer?
        the rice one => For how long?
        a minute => Added 1 minute. 21 minutes to go.
        5 minute timer => Timer set for 5 minutes.
        cancel the 5 minute timer => You have 2 like that. Which one: the first, the second or the last?
        the second one => Cancelled the 5 minute timer.
        cancel the timer => Which one: the rice timer or the 5 minute timer?
    ");
    assert!(host.plan("good morning").is_none() && host.plan("bananas").is_none());
    assert_eq!(host.plan("both").unwrap().reply(), "Cancelled 2 timers.");
    host.wait(31);
    assert!(host.plan("rice").is_none());
}

#[test]
fn a_timer_is_picked_by_its_length() {
    Host::new("en").talk(
        "set a tea timer for 4 minutes => Tea timer set for 4 minutes.
         3 minute timer => Timer set for 3 minutes.
         20 minute timer => Timer set for 20 minutes.
         pause the timer => Which one: the tea timer, the 3 minute timer or the 20 minute timer?
         the 20 minute one => Paused the 20 minute timer.
         cancel the timer => Which one: the tea timer, the 3 minute timer or the 20 minute timer?
         The three-minute one. => Cancelled the 3 minute timer.",
    );
}

#[test]
fn limits_are_said() {
    let mut host = Host::new("en");
    let reply = host.say(&format!("timer for 5 minutes called {}", "la ".repeat(30)));
    assert_eq!(reply, "That name is too long. Keep it to 60 characters.");
    for minutes in 1..=32 {
        host.say(&format!("{minutes} minute timer"));
    }
    assert!(host.say("timer status").ends_with("5 minutes left. And 27 more."));
    host.talk(
        "alarm at 7 => I can keep only 32 timers and alarms. Cancel one first.
         cancel all of my timers => Cancelled 32 timers.",
    );
}

#[test]
fn a_timer_ignores_the_wall_clock() {
    let mut host = Host::new("en");
    host.say("ten minute timer");
    for seconds in [86_400, -10 * 365 * 86_400] {
        host.jump(seconds);
        assert_eq!(host.due_in(), Some(10 * MINUTE));
    }
}

#[test]
fn a_timer_is_managed_in_korean() {
    let mut host = Host::new("ko");
    host.talk(
        "타이머 맞춰 줘 => 몇 분으로 할까요?
         십 분 => 10분 타이머를 맞췄어요.
         라면 타이머 3분 => 라면 타이머, 3분 뒤에 울려요.
         라면 타이머에 1분 추가해줘 => 1분 추가했어요. 4분 남았어요.
         10분 타이머에서 삼십 초 빼 줘 => 30초 줄였어요. 9분 30초 남았어요.
         라면 타이머 잠깐 멈춰 => 라면 타이머 일시 정지했어요.
         타이머 다시 시작해 줘 => 라면 타이머 다시 시작했어요.
         라면 타이머 얼마나 남았어요? => 라면 타이머, 4분 남았어요.
         타이머 취소해 줘 => 10분 타이머, 라면 타이머 중에 어느 것인가요?
         10분짜리요 => 10분 타이머 취소했어요.",
    );
    host.wait(4 * MINUTE);
    let ring = host.skills.lock().ring(&host.now).unwrap();
    assert_eq!((&*ring.text, &*ring.language), ("라면 타이머가 끝났어요.", "ko"));
    host.talk(
        "알았어, 그만. => 알겠어요.
         타이머 전부 취소 => 맞춰 둔 타이머가 없어요.",
    );
}

#[test]
fn a_korean_timer_is_set_however_whisper_spells_and_spaces_it() {
    for heard in
        ["3분타이머", "삼품 타임을 맞춰줘", "3분 타임 어 맞추어 주어", "타이모 삼 뿐 맞춰 줘"]
    {
        assert_eq!(Host::new("ko").say(heard), "3분 타이머를 맞췄어요.", "{heard}");
    }
    assert!(Host::new("ko").plan("3분 타임").is_none());
}

#[test]
fn the_listing_has_the_soonest_first_and_the_paused_last() {
    let mut host = Host::new("en");
    for said in ["set an egg timer for 2 minutes", "pause the timer", "set an alarm for 4:05 pm"] {
        host.say(said);
    }
    host.say("one minute timer");
    host.wait(MINUTE + 1);
    let listing = host.skills.lock().listing(&host.now);
    let rows = listing
        .iter()
        .map(|it| (it.name.as_deref(), it.is_alarm, it.left.as_secs(), it.paused, it.ringing));
    assert_eq!(
        Vec::from_iter(rows),
        [
            (None, false, 0, false, true),
            (None, true, HOUR - MINUTE - 1, false, false),
            (Some("egg"), false, 2 * MINUTE, true, false),
        ]
    );
}

#[test]
fn a_question_stays_with_the_conversation_that_was_asked_it() {
    let mut host = Host::new("en");
    host.say("set a timer");
    let other = |text| host.skills.lock().understand(text, "en", None, &host.now);
    assert!(other("five minutes").is_none());
    let plan = other("what time is it").unwrap();
    host.skills.lock().apply(plan, &host.now);
    assert_eq!(host.say("five minutes"), "Timer set for 5 minutes.");
}

#[test]
fn a_number_without_a_unit_is_not_a_timers_name() {
    Host::new("en").talk(
        "set a timer for twenty => For how long?
         Twenty minutes. => Timer set for 20 minutes.",
    );
}
