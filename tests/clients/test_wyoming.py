"""The `wyoming` package's client uses all three services, in the order that Home Assistant does."""

import asyncio
import difflib
import re

import pytest
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.handle import Handled
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
    SynthesizeVoice,
)

SENTENCE = "Please turn on the light in the living room."


async def send(client, *messages):
    for message in messages:
        await client.write_event(message.event())


async def expect(client, kind):
    event = await client.read_event()
    assert event is not None
    assert kind.is_type(event.type), event
    return kind.from_event(event)


async def read_chunks(client):
    chunks = []
    while AudioChunk.is_type((event := await client.read_event()).type):
        chunks.append(AudioChunk.from_event(event))
    assert AudioStop.is_type(event.type), event
    return chunks


def exchange(daemon, messages, kind):
    async def talk():
        async with AsyncTcpClient(daemon.host, daemon.wyoming_port) as client:
            await send(client, *messages)
            return await expect(client, kind)

    return asyncio.run(talk())


def transcribe(daemon, chunks):
    start = AudioStart(chunks[0].rate, chunks[0].width, chunks[0].channels)
    return exchange(daemon, [Transcribe(language="en"), start, *chunks, AudioStop()], Transcript)


def ask(daemon, text, conversation):
    request = Transcript(text, context={"conversation_id": conversation}, language="en")
    return exchange(daemon, [request], Handled).text


def assert_says(heard, text):
    """The voice varies at random, and whisper-base now and then mishears a word."""
    heard, text = (" ".join(re.findall(r"\w+", each.lower())) for each in (heard, text))
    assert difflib.SequenceMatcher(None, heard, text).ratio() > 0.75, heard


def test_it_describes_three_services(daemon):
    info = exchange(daemon, [Describe()], Info)
    [asr], [tts], [handle] = info.asr, info.tts, info.handle
    assert all(each.installed for each in (asr, tts, handle, *asr.models, *tts.voices))
    assert {"en", "de", "ko"} <= set(asr.models[0].languages)
    assert tts.voices[0].languages == handle.models[0].languages == ["en"]
    assert tts.supports_synthesize_streaming
    assert exchange(daemon, [Ping("안녕")], Pong).text == "안녕"


@pytest.mark.parametrize(("rate", "width", "channels"), [(16000, 2, 1), (44100, 4, 2)])
def test_speech_to_text(daemon, speech, rate, width, channels):
    audio = speech(SENTENCE, rate)
    convert = AudioChunkConverter(width=width, channels=channels).convert
    chunks = [AudioChunk(rate, 2, 1, audio[at : at + 2048]) for at in range(0, len(audio), 2048)]
    heard = transcribe(daemon, [convert(chunk) for chunk in chunks])
    assert_says(heard.text, SENTENCE)
    assert heard.language == "en"


def test_silence_has_no_words(daemon):
    assert transcribe(daemon, [AudioChunk(16000, 2, 1, bytes(32000))]).text == ""


def test_text_to_speech(daemon):
    async def talk():
        async with AsyncTcpClient(daemon.host, daemon.wyoming_port) as client:
            await send(client, Synthesize(SENTENCE, voice=SynthesizeVoice(name="en")))
            await expect(client, AudioStart)
            return await read_chunks(client)

    assert_says(transcribe(daemon, asyncio.run(talk())).text, SENTENCE)


def test_streamed_text_is_spoken_before_it_ends_and_only_once(daemon):
    pieces = ["Please turn on the li", "ght in the living room. Then", " open the window."]

    async def talk():
        async with AsyncTcpClient(daemon.host, daemon.wyoming_port) as client:
            await send(client, SynthesizeStart(), *map(SynthesizeChunk, pieces[:2]))
            await expect(client, AudioStart)
            first = await expect(client, AudioChunk)
            await send(client, SynthesizeChunk(pieces[2]))
            await send(client, Synthesize("".join(pieces)), SynthesizeStop())
            rest = await read_chunks(client)
            await expect(client, SynthesizeStopped)
            return [first, *rest]

    assert_says(transcribe(daemon, asyncio.run(talk())).text, "".join(pieces))


def test_a_conversation_lasts_across_connections_and_is_its_own(daemon):
    reply = ask(daemon, "What is the capital of France?", "first")
    assert "Paris" in reply
    assert "42" in ask(daemon, "What is 6 times 7?", "second")
    assert ask(daemon, "Say that again.", "first") == reply
    assert "42" in ask(daemon, "Say that again.", "second")


def test_timers_need_allow_tools(daemon, start_daemon):
    for each, is_set in ((daemon, False), (start_daemon("wyoming.allow_tools=true"), True)):
        ask(each, "Set a pizza timer for ten minutes.", "cook")
        assert ("pizza" in ask(each, "How long is left?", "guest").lower()) == is_set


def test_a_refusal_is_an_error_event_and_then_the_end(daemon):
    async def talk():
        async with AsyncTcpClient(daemon.host, daemon.wyoming_port) as client:
            await send(client, Synthesize("Hello.", voice=SynthesizeVoice(name="nobody")))
            assert (await expect(client, Error)).code == "invalid"
            assert await client.read_event() is None

    asyncio.run(talk())
