//! What can be said, and what must be left to the language model.

use riposte_skills::Action;

use crate::{Host, check};

#[test]
fn timers_are_set_however_the_transcript_is_written() {
    check(&Host::new("en"), "
        Start a 5-minute timer. | FIVE MINUTE TIMER | Um, could you please set a timer for... 5 minutes? Thanks. => Timer set for 5 minutes.
        Set a timer for. Five minutes. | give me a timer of 5 mins | remind me in 5 minutes | put 5 minutes on the timer => Timer set for 5 minutes.
        timer for 1.5 hours | an hour and a half timer | timer for 1 1/2 hours | timer for 1½ hours | timer for ninety minutes => Timer set for 1 hour and 30 minutes.
        timer for one and a half hours | timer for 1 hour 30 | Timer for 1 hour, and 30 minutes. => Timer set for 1 hour and 30 minutes.
        timer for three quarters of an hour | forty-five minute timer => Timer set for 45 minutes.
        twenty second timer => Timer set for 20 seconds.
        timer for a hundred and twenty seconds | timer for a couple of minutes | set a timer for to minutes => Timer set for 2 minutes.
        set a green tea timer for 3 minutes | 3 minute green tea timer | timer for 3 minutes called green tea => Green tea timer set for 3 minutes.
        start a 3 minute timer for the green tea | create the timer for green tea for 3 minutes => Green tea timer set for 3 minutes.
        remind me to call home in an hour | set a timer for 1 hour to call home => I'll remind you to call home in 1 hour.
        In 2 hours, turn off the oven. => I'll remind you to turn off the oven in 2 hours.
        timer for 0 seconds => That's too short. The least is 1 second.
        timer for 8 days | timer for 99999999999999999999999 hours => That's too long. The most is 7 days.
    ");
}

#[test]
fn alarms_are_set_for_the_time_that_was_meant() {
    check(&Host::new("en"), "
        Set an alarm for 7.30 a.m. | alarm for 730am | wake me up at seven thirty | set a 7:30 AM alarm => Alarm set for tomorrow at 7:30 AM.
        wake me at half past seven | alarm tomorrow at 7 30 | Tomorrow morning, wake me up at 7:30. | alarm for 7-30 in the morning => Alarm set for tomorrow at 7:30 AM.
        set an alarm for 7 | alarm at 19:00 | alarm for seven o'clock tonight | alarm for this evening at 7 => Alarm set for today at 7 PM.
        alarm for a quarter to five | alarm for 15 minutes to 5 | alarm in 100 minutes => Alarm set for today at 4:45 PM.
        alarm for six oh five pm => Alarm set for today at 6:05 PM.
        alarm for midnight | alarm for 12 tonight | alarm at 12 a.m. => Alarm set for tomorrow at 12 AM.
        alarm for noon | alarm for 12 p.m. => Alarm set for tomorrow at 12 PM.
        alarm for Wednesday at 9 am | alarm on March 11th at 9 | alarm for 9 on the eleventh of March => Alarm set for Wednesday, March 11 at 9 AM.
        wake me at 6 on weekdays | alarm for 6 am Monday through Friday => Alarm set for every weekday at 6 AM.
        set a gym alarm for 6 pm every Monday and Friday => Gym alarm set for every Monday and Friday at 6 PM.
        alarm for 9 am today => That time has already passed.
        alarm for 25:00 | alarm for 7:75 | alarm on February 30th at 9 => There's no such time or date.
    ");
}

#[test]
fn time_date_and_sums_are_answered() {
    check(&Host::new("en"), "
        What time is it right now? | Do you know what time it is? | have you got the time | current time => It's 3:05 PM.
        What's today's date? | what day is it | which day of the week is it today | is it Friday today => It's Wednesday, March 4, 2026.
        what's the date tomorrow | what day is tomorrow => That's Thursday, March 5, 2026.
        what day does the fourth of July fall on => That's Saturday, July 4, 2026.
        what year is it => It's 2026.
        What's 12 x 4? | 12*4 | twelve times four | multiply 6 by 8 | 8 + 10 × 4 | subtract 2 from 50 | What is 50-2? | half of 96 => That's 48.
        what is 15% of 80 | square root of 144 | add 5 and 7 | 24 / 2 | 3² + 3 => That's 12.
        1,200 plus two thousand three hundred and five => That's 3505.
        one point two five million divided by a thousand => That's 1250.
        what is -3 times 2.5 => That's minus 7.5.
        10 divided by 3 => That's about 3.3333.
        0.1 plus 0.2 minus 0.3 => That's 0.
        5 divided by 0 => You can't divide by zero.
        square root of negative 4 => That has no answer among the real numbers.
        9 to the power of 999 => That's too large or too small for me to work out.
    ");
}

#[test]
fn key_words_may_be_misheard() {
    let mut host = Host::new("en");
    host.say("ten minute timer");
    check(&host, "
        Paws timer. | Pose the timer | pause the tamer | Pause time or. => Paused the 10 minute timer.
        Cancel the tymer. | Council timer | cancel all timbers => Cancelled the 10 minute timer.
        Said a timer for 4 minuts => Timer set for 4 minutes.
    ");
}

#[test]
fn other_requests_are_left_alone() {
    let mut host = Host::new("en");
    host.say("ten minute timer");
    check(&host, "
        what time does the store open | what's the date of the election => nothing
        don't cancel the timer | how do I set a timer on my oven | what is a pomodoro timer | can you stop time => nothing
        turn off the smoke alarm | will it rain in ten minutes | what is 7 | what is 9/11 | twenty five | 5 minutes => nothing
        turn up the heating | repeat this song | is light faster than sound | okay | thank you | pause | stop | ... => nothing
        do you have time | I want to be faster | cancel the dinner | turn off the dimmer | turn off the trimmer | turn off the alert | turn off the lights | what's the tide => nothing
    ");
    assert!(host.skills.lock().understand("what time is it", "fr", None, &host.now).is_none());
    assert!(host.skills.lock().understand("what time is it", "en_GB", None, &host.now).is_some());
}

#[test]
fn the_host_is_told_what_to_do() {
    for (action, english, korean) in [
        (Action::Louder, "Could you speak up a bit?", "소리 좀 키워 줘"),
        (Action::Quieter, "turn the volume down", "조금만 더 작게 말해주세요."),
        (Action::Faster, "talk a little faster", "더 빨리 말해 줘"),
        (Action::Slower, "Slow down, please.", "천천히 말해줄래요?"),
        (Action::Repeat, "Sorry, what did you say?", "다시 한번 말해줘"),
        (Action::StartOver, "Let's start over.", "처음부터 다시 시작하자"),
    ] {
        for (language, text) in [("en", english), ("ko", korean)] {
            let host = Host::new(language);
            let plan = host.plan(text).expect(text);
            assert_eq!(host.skills.lock().apply(plan, &host.now).action, Some(action), "{text}");
        }
    }
}

#[test]
fn korean_is_understood_with_any_spacing() {
    check(&Host::new("ko"), "
        5분 타이머 맞춰줘 | 오분타이머맞춰줘 | 타이머를 5 분으로 설정해 주세요. | 오 분짜리 타이 머 좀 시작해 줄래? | 5분 뒤에 알려줘 | 5분 타이마 맞춰줘 => 5분 타이머를 맞췄어요.
        한 시간 반 타이머 | 타이머 1시간 30분 | 구십 분 타이머 켜 줘 => 1시간 30분 타이머를 맞췄어요.
        라면 타이머 3분 맞춰 줘 | 라면타이머 삼분 | 3분 라면 타이머 | 라면 3분 타이머 => 라면 타이머, 3분 뒤에 울려요.
        내일 아침 일곱 시 반에 깨워 줘 | 오전 7시 30분에 알람 맞춰줘 | 알람을 내일 7:30으로 설정해줘 => 내일 오전 7시 30분에 알람을 맞췄어요.
        평일 아침 6시에 알람 맞춰 줘 => 평일마다 오전 6시에 알람을 맞췄어요.
        밤 열두 시에 알람 => 내일 오전 12시에 알람을 맞췄어요.
        지금 몇 시야? | 지금몇시예요 | 몇 시인지 알려줘 | 현재 시간 알려 주세요 => 지금은 오후 3시 5분입니다.
        오늘 며칠이야? | 오늘이 무슨 요일이에요 | 오늘 날짜 알려줘 => 오늘은 2026년 3월 4일 수요일입니다.
        12 곱하기 4는? | 십이 곱하기 사는 얼마야 | 50에서 2를 빼면? | 이십사 더하기 스물넷 => 48입니다.
        1만 5천 나누기 삼백 => 50입니다.
        가게 몇 시에 열어요? | 타이머 취소하지 마 | 알림 꺼 줘 | 오늘 날씨 알려줘 | 불 꺼 줘 | 네 => nothing
    ");
}

#[test]
fn no_jumble_of_words_panics() {
    let words: Vec<_> = "set timer alarm cancel add to for at on the all 0 7 1/0 7:30 .5 1,0 - ^ √ 9999 \
        99999999999999999999 point hundred minutes days am tomorrow every march 31st quarter snooze İ ² \
        \u{301} \0 um pizza then it double remind me list my remember that in tokyo cups feet easter until spell roll % 타이머 알람 분 시 만 점 맞춰 취소 년 일"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut understood = 0;
    for language in ["en", "ko"] {
        let mut host = Host::new(language);
        for _ in 0..5000 {
            let said: Vec<_> =
                (0..random.usize(..7)).map(|_| words[random.usize(..words.len())]).collect();
            if host.plan(&said.join(" ")).is_some() {
                let reply = host.say(&said.join(" "));
                assert!(!reply.is_empty() && !reply.contains('{'));
                understood += 1;
            }
        }
        for long in
            ["1+".repeat(119) + "1", "ok ".repeat(80), "일".repeat(240), "a".repeat(1 << 20)]
        {
            host.plan(&long);
        }
    }
    assert!(understood > 0);
}
