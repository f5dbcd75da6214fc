// The messages of the `/local` WebSocket, for the type checker. This file is not served.

export type State =
  "asleep" | "listening" | "hearing" | "thinking" | "speaking" | "muted" | "no_microphone";

export interface Hello {
  type: "hello";
  role: "kiosk" | "owner";
  title: string;
  greeting: string | null;
  accent: string | null;
  background: string | null;
  languages: string[];
  language: string;
  wake_phrases: string[];
  turns?: ReplyStarted[];
}

export interface Timer {
  name: string | null;
  is_alarm: boolean;
  left_ms: number;
  paused: boolean;
  ringing: boolean;
}

export interface Queue {
  clients: number;
  max_clients: number;
  depth: number;
  max_depth: number;
  wait_ms: number;
  max_wait_ms: number;
  served: number;
  refused: number;
  stale: number;
}

export interface Status {
  type: "status";
  state: State;
  muted: boolean;
  level_db: number | null;
  language: string;
  timers: Timer[];
  queue?: Queue;
}

export type Stage =
  | "end_of_speech_ms"
  | "queue_ms"
  | "stt_ms"
  | "llm_first_token_ms"
  | "first_chunk_ms"
  | "tts_ms"
  | "device_ms";

export interface ReplyStarted {
  type: "reply_started";
  turn: number;
  latency: Record<Stage | "gap_ms", number>;
  lane: string;
  sources: string[];
  typed?: boolean;
  cut_off?: boolean;
}

/** What captions are made from. The browser's own conversation names its turns by strings. */
export type Caption =
  | {
      type: "partial" | "transcript" | "typed" | "reply_text" | "reply_finished";
      turn: number | string;
      text: string;
    }
  | { type: "announcement" | "ignored" | "cut_off"; turn: number | string };

export type Message =
  Hello | Status | ReplyStarted | Caption | { type: "refused" | "error"; message: string };

export type Command =
  | { type: "press" | "release" | "stop" | "reset" | "mute" | "unmute" }
  | { type: "ask" | "say"; text: string }
  | { type: "language"; code: string };

/** The events of `/v1/realtime` that the page reads. */
export type RealtimeEvent =
  | {
      type: "input_audio_buffer.speech_started" | "input_audio_buffer.speech_stopped";
      item_id: string;
    }
  | { type: "conversation.item.input_audio_transcription.delta"; item_id: string; delta: string }
  | {
      type: "conversation.item.input_audio_transcription.completed";
      item_id: string;
      transcript: string;
    }
  | { type: "response.created" | "response.done"; response: { id: string; status: string } }
  | {
      type: "response.output_audio.delta" | "response.output_audio_transcript.delta";
      response_id: string;
      item_id: string;
      delta: string;
    }
  | { type: "session.created" }
  | { type: "error"; error: { code: string | null } };
