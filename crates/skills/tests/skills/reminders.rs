//! Reminders, and follow-ups on anything that rings.

use tempfile::TempDir;

use crate::{HOUR, Host, MINUTE, check, start};

#[test]
fn a_reminder_is_set_in_any_word_order() {
    check(&Host::new("en"), "
        Remind me at 6:15 pm to call my mom. | remind me to call my mom at 6:15 | at 6:15 tonight remind me to call my mom => I'll remind you to call your mom today at 6:15 PM.
        Set a reminder for 4 pm today to leave work | remember to leave work at 4 => I'll remind you to leave work today at 4 PM.
        remind me tomorrow to call Sam at 5 | remind me to call Sam tomorrow at 5 => I'll remind you to call Sam tomorrow at 5 PM.
        remind me at 5 to leave for dinner at 7 => I'll remind you to leave for dinner at 7 today at 5 PM.
        remind me about the dentist on Friday at 9 => I'll remind you about the dentist Friday, March 6 at 9 AM.
        remind me in 20 minutes that the oven is on => I'll remind you that the oven is on in 20 minutes.
        remind me every weekday at 8 am to take my pills => I'll remind you to take your pills every weekday at 8 AM.
        remind me at 2 to rest => I'll remind you to rest tomorrow at 2 PM.
        remind me in 3 days to pay => I'll remind you to pay in 3 days.
        remind me in two weeks to pay => I'll remind you to pay Wednesday, March 18 at 4:05 PM.
        remind me to buy 2 => When should I remind you?
        remind me today at 9 am to run => That time has already passed.
        remind me what my name is | remind me of my balance => nothing
    ");
}

#[test]
fn what_is_missing_from_a_reminder_is_asked_for() {
    let mut host = Host::new("en");
    host.talk(
        "remind me tomorrow to water the plants => For what time?
         at 9 => I'll remind you to water the plants tomorrow at 9 AM.
         remind me tomorrow to run => For what time?
         Friday at 7 => I'll remind you to run Friday, March 6 at 7 AM.
         set a reminder => What should I remind you about, and when?
         do the dishes => When should I remind you?
         in an hour => I'll remind you to do the dishes in 1 hour.
         set a reminder for 8 pm => What should I remind you about?",
    );
    check(&host, "what is the capital of France | tell me a joke => nothing");
    host.talk("the bins => I'll remind you about the bins today at 8 PM.");
}

#[test]
fn reminders_are_listed_cancelled_and_rung_apart_from_alarms() {
    let mut host = Host::new("en");
    host.say("remind me at 4:05 about the dentist");
    host.say("remind me in 2 hours to call the bank");
    host.talk("
        what are my reminders => Your reminder about the dentist is set for today at 4:05 PM. The reminder to call the bank has 2 hours left.
        cancel all alarms => You have no alarms.
        cancel my reminder => Which one: the reminder about the dentist or the reminder to call the bank?
        the bank one => Cancelled the reminder to call the bank.
    ");
    host.wait(HOUR);
    assert_eq!(host.ring().unwrap(), "This is your reminder about the dentist.");
    host.talk(
        "okay => Okay.
         do I have any reminders => You have no reminders.",
    );
}

#[test]
fn a_reminder_survives_a_restart() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("timers.json");
    Host::open(Some(&file), start()).say("remind me at 4:05 pm to feed my cat");
    let mut host = Host::open(Some(&file), start());
    host.wait(HOUR);
    assert_eq!(host.ring().unwrap(), "It's time to feed your cat.");
}

#[test]
fn the_rest_of_a_duration_lengthens_the_timer_that_it_started() {
    let mut host = Host::new("en");
    check(&host, "and thirty seconds => nothing");
    host.talk(
        "set a timer for ten minutes => Timer set for 10 minutes.
         And 30 seconds. => Added 30 seconds. 10 minutes and 30 seconds to go.
         set a timer for two hours => Timer set for 2 hours.",
    );
    check(&host, "and three hours => nothing");
    host.talk("And a half. => Added 30 minutes. 2 hours and 30 minutes to go.");
    host.talk("take two minutes off it => Took off 2 minutes. 2 hours and 28 minutes to go.");
    check(&host, "and thirty seconds => nothing");
}

#[test]
fn it_is_whatever_was_just_set() {
    let mut host = Host::new("en");
    host.say("set a rice timer for 20 minutes");
    host.talk(
        "set a timer for 10 minutes => Timer set for 10 minutes.
         No, make it 12. => Timer set for 12 minutes.
         add a minute => Added 1 minute. 13 minutes to go.
         no, 12 => Timer set for 12 minutes.
         pause it => Paused the 12 minute timer.
         resume it => Resumed the 12 minute timer.
         make it 2 hours => Timer set for 2 hours.
         make that 3 => Timer set for 3 hours.
         cancel it => Cancelled the 3 hour timer.",
    );
    check(&host, "cancel it | make it 5 => nothing");
    assert_eq!(host.due_in(), Some(20 * MINUTE));
    host.talk(
        "wake me at 7 => Alarm set for tomorrow at 7 AM.
         make it 7:30 => Alarm set for tomorrow at 7:30 AM.
         remind me at 6 pm to cook => I'll remind you to cook today at 6 PM.
         make it 7 => I'll remind you to cook today at 7 PM.
         cancel that => Cancelled the reminder to cook.
         what alarms do I have => Your alarm is set for tomorrow at 7:30 AM.",
    );
}

#[test]
fn corrections_and_second_requests_are_not_swallowed() {
    check(&Host::new("en"), "
        set a timer for 20 minutes and an alarm for 7 am | set a timer for 5 no 10 minutes | set a pasta sorry rice timer for 5 minutes => nothing
        timer for 5 minutes called tea no coffee | remind me to call at 5 no 6 | remind me to call at 5 and set a timer for 10 minutes => nothing
        add milk to my list and add soap to my travel list | add milk no eggs to my list | remember that I like tea and flip a coin => nothing
    ");
}

#[test]
fn reminders_are_set_in_korean() {
    Host::new("ko").talk(
        "내일 오후 3시에 약 먹으라고 알려 줘 => 내일 오후 3시에 알려 드릴게요: 약 먹으라고.
         4시로 바꿔 줘 => 내일 오후 4시에 알려 드릴게요: 약 먹으라고.
         내일 9시에 회의 알림 설정해 줘 => 내일 오전 9시에 알려 드릴게요: 회의.
         회의 알림 취소해 줘 => 회의 알림 취소했어요.",
    );
}
