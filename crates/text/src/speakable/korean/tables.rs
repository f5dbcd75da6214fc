//! The words of Korean, apart from the rules that use them.

use crate::lexicon::Words;

pub const SINO: [&str; 10] = ["영", "일", "이", "삼", "사", "오", "육", "칠", "팔", "구"];

/// Zero is 공 in telephone numbers and codes.
pub const DIALLED: [&str; 10] = ["공", "일", "이", "삼", "사", "오", "육", "칠", "팔", "구"];

pub const PLACES: [&str; 4] = ["", "십", "백", "천"];

/// Powers of ten thousand.
pub const MYRIADS: [&str; 6] = ["", "만", "억", "조", "경", "해"];

/// The forms that stand before a counter.
pub const NATIVE_ONES: [&str; 10] =
    ["", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉"];

pub const NATIVE_TENS: [&str; 10] =
    ["", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔"];

/// Counters that take native numbers. Longest first.
pub const NATIVE_COUNTERS: Words = Words(
    "시간 번째 사람 마리 가지 군데 그릇 켤레 송이 자루 봉지 상자 조각 바퀴 걸음 그루 스푼 숟가락 \
     큰술 작은술 방울 문제 글자 접시 차례 개 명 살 시 잔 병 권 장 벌 곳 달 컵 곡 칸 줄 채 통 판 \
     알 끼 쌍 배 갑 척 편 건",
);

/// Counters that take Sino-Korean numbers, where they start like a native one or are set off by a
/// space. Any other word that is attached to a number takes them too. Longest first.
pub const SINO_COUNTERS: Words = Words(
    "개월 개국 개년 개소 달러 번지 번길 시즌 시대 배럴 병동 채널 권역 퍼센트 인분 유로 년 월 일 분 \
     초 원 층 호 도 세 주 회 위 점 엔",
);

/// After 번, these show that it is a label ("exit 3") and not a count ("three times").
pub const LABELLED: Words = Words(
    "출구 버스 게이트 창구 플랫폼 승강장 탑승구 홈 방 좌석 테이블 문제 문항 채널 트랙 항목 고객 \
     손님 선수 국도 도로 노선 메뉴 타이머 알람 버튼",
);

/// Attached to 번, these show the same.
pub const LABEL_ENDINGS: Words = Words("으로 입니다 이에요 에서");

/// Units whose name follows the number. Longest first.
pub const UNITS: &[(&str, &str)] = &[
    ("%p", "퍼센트포인트"),
    ("%", "퍼센트"),
    ("％", "퍼센트"),
    ("°C", "도"),
    ("℃", "도"),
    ("°", "도"),
    ("km²", "제곱킬로미터"),
    ("m²", "제곱미터"),
    ("m2", "제곱미터"),
    ("㎡", "제곱미터"),
    ("m³", "세제곱미터"),
    ("km", "킬로미터"),
    ("㎞", "킬로미터"),
    ("cm", "센티미터"),
    ("㎝", "센티미터"),
    ("mm", "밀리미터"),
    ("㎜", "밀리미터"),
    ("m", "미터"),
    ("kg", "킬로그램"),
    ("㎏", "킬로그램"),
    ("mg", "밀리그램"),
    ("g", "그램"),
    ("t", "톤"),
    ("ml", "밀리리터"),
    ("mL", "밀리리터"),
    ("㎖", "밀리리터"),
    ("L", "리터"),
    ("l", "리터"),
    ("ℓ", "리터"),
    ("cc", "시시"),
    ("kcal", "킬로칼로리"),
    ("cal", "칼로리"),
    ("kWh", "킬로와트시"),
    ("kW", "킬로와트"),
    ("W", "와트"),
    ("V", "볼트"),
    ("mAh", "밀리암페어시"),
    ("GHz", "기가헤르츠"),
    ("MHz", "메가헤르츠"),
    ("kHz", "킬로헤르츠"),
    ("Hz", "헤르츠"),
    ("dB", "데시벨"),
    ("hPa", "헥토파스칼"),
    ("TB", "테라바이트"),
    ("GB", "기가바이트"),
    ("MB", "메가바이트"),
    ("KB", "킬로바이트"),
];

/// Units with a word before the number and one after it.
pub const SPLIT_UNITS: &[(&str, &str, &str)] = &[
    ("km/h", "시속", "킬로미터"),
    ("mph", "시속", "마일"),
    ("m/s", "초속", "미터"),
    ("°F", "화씨", "도"),
    ("℉", "화씨", "도"),
];

pub const CURRENCIES: &[(&str, &str)] =
    &[("₩", "원"), ("￦", "원"), ("$", "달러"), ("€", "유로"), ("£", "파운드"), ("¥", "엔")];

/// espeak-ng's Korean skips these, or names them in English.
pub const SIGNS: &[(&str, &str)] = &[
    ("×", "곱하기"),
    ("÷", "나누기"),
    ("+", "더하기"),
    ("±", "플러스 마이너스"),
    ("≈", "약"),
    ("%", "퍼센트"),
    ("&", "앤드"),
    ("<", "작다"),
    (">", "크다"),
    ("≤", "작거나 같다"),
    ("≥", "크거나 같다"),
    ("#", "샵"),
    ("=", "는"),
];

/// Emergency and information lines, which are read digit by digit.
pub const SHORT_NUMBERS: Words = Words("112 114 119 1339");

/// What follows a number that is to be dialled.
pub const DIALLING: Words = Words("에 로 번 를 나 구급 신고");

/// What attaches to a noun, by its first syllables.
pub const PARTICLES: Words =
    Words("이 가 은 는 을 를 의 에 와 과 도 만 로 으로 부터 까지 씩 쯤 입니 예요 였 요 당 째");
