"""The trials' signs that take a neural network. Each is measured on one thread, and cached."""

import copy
import math
import pickle
import re
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import onnxruntime
import torch
import transformers
from pauses import RATE, Pause, Samples

Sign = Callable[[Pause], list[float]]

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM_PROMPT = "You are a helpful voice assistant. Answer in one or two short sentences."
SMART_TURN_SECONDS = 8
# As in crates/stt/src/short_window. A position is 20 ms.
POSITION, FULL_WINDOW, DONOR, MARGIN, STRIDE = 320, 1500, 48, 16, 4
LOUDEST, RANGE, MAX_GAIN = 1.5, 8.0, 4.0
# The encoding is averaged over each of these runs of positions, counted back from the audio's end.
SPANS = [(8, 0), (16, 8), (32, 16)]


def cached(file: Path, load: Callable[[], Sign], pauses: list[Pause]) -> dict[Pause, list[float]]:
    found = pickle.loads(file.read_bytes()) if file.exists() else {}
    if missing := [pause for pause in pauses if pause.audio.name not in found]:
        torch.set_num_threads(1)
        with torch.no_grad():
            sign = load()
            for pause in missing:
                start = time.process_time()
                found[pause.audio.name] = sign(pause), time.process_time() - start
        file.write_bytes(pickle.dumps(found))
    print(f"{file.stem}: {1000 * median(cost for _, cost in found.values()):.0f} ms of CPU a pause")
    return {pause: found[pause.audio.name][0] for pause in pauses}


def language_model() -> Sign:
    """Log-odds of going on: past the message's end with Whisper's last mark removed, past any
    sentence end with it removed, and past the message's end with it kept."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=torch.float32)
    chat = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": "@"}]
    prompt = tokenizer.apply_chat_template(chat, tokenize=False).split("@")[0]
    past = model.model(torch.tensor([tokenizer.encode(prompt)])).past_key_values
    ends = tokenizer.convert_tokens_to_ids(["<|im_end|>", ".", "?", "!"])

    def goes_on(logits: torch.Tensor, tokens: list[int]) -> float:
        others = logits.index_fill(0, torch.tensor(tokens), -math.inf)
        return float(others.logsumexp(0) - logits[tokens].logsumexp(0))

    def sign(pause: Pause) -> list[float]:
        text = re.sub(r"\W+$", "", pause.text) or pause.text
        words, mark = tokenizer.encode(text), tokenizer.encode(pause.text[len(text) :])
        output = model.model(torch.tensor([words + mark]), past_key_values=copy.deepcopy(past))
        removed, kept = model.lm_head(output.last_hidden_state[0, [len(words) - 1, -1]])
        return [goes_on(removed, ends[:1]), goes_on(removed, ends), goes_on(kept, ends[:1])]

    return sign


def smart_turn(file: Path) -> Sign:
    """Its log-odds that the speaker goes on, from audio prepared as Pipecat does it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    extractor = transformers.WhisperFeatureExtractor(chunk_length=SMART_TURN_SECONDS)

    def sign(pause: Pause) -> list[float]:
        length = SMART_TURN_SECONDS * RATE
        audio = np.pad(np.fromfile(pause.audio, np.float32), (length, 0))[-length:]
        features = extractor(audio, sampling_rate=RATE, do_normalize=True, return_tensors="np")
        output = session.run(None, {"input_features": features.input_features})
        complete = min(max(output[0].item(), 1e-4), 1 - 1e-4)
        return [math.log((1 - complete) / complete)]

    return sign


def encoding(donor: Samples) -> Sign:
    """The end of whisper-base's encoding, in a short window that attends to kept padding."""
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-base").encoder
    filters = torch.tensor(transformers.WhisperFeatureExtractor().mel_filters.T).float()
    kept: list[tuple[torch.Tensor, torch.Tensor]] = []

    def encode(audio: Samples, window: int) -> torch.Tensor:
        samples = torch.tensor(np.pad(audio, (0, window * POSITION - len(audio))))
        power = samples.stft(400, 160, window=torch.hann_window(400), return_complex=True).abs()
        bands = (filters @ power[:, :-1] ** 2).clamp(min=1e-20).log10()
        bands = (bands + min(LOUDEST - bands.max(), MAX_GAIN)).clamp(min=LOUDEST - RANGE)
        gelu = torch.nn.functional.gelu
        x = gelu(encoder.conv2(gelu(encoder.conv1(bands / 4 + 1)))).T
        x = x + encoder.embed_positions.weight[:window]
        for index, layer in enumerate(encoder.layers):
            attention, normed = layer.self_attn, layer.self_attn_layer_norm(x)
            query, key, value = (
                project(normed).view(window, -1, 64).transpose(0, 1)
                for project in (attention.q_proj, attention.k_proj, attention.v_proj)
            )
            if index == len(kept):
                kept.append((key[:, ::STRIDE], value[:, ::STRIDE]))
            key = torch.cat([key, kept[index][0][:, window // STRIDE :]], 1)
            value = torch.cat([value, kept[index][1][:, window // STRIDE :]], 1)
            bias = (torch.arange(key.shape[1]) >= window) * math.log(STRIDE)
            mixed = (query @ key.mT / 8 + bias).softmax(-1) @ value
            x = x + attention.out_proj(mixed.transpose(0, 1).flatten(1))
            x = x + layer.fc2(gelu(layer.fc1(layer.final_layer_norm(x))))
        return encoder.layer_norm(x)

    def sign(pause: Pause) -> list[float]:
        audio = np.fromfile(pause.audio, np.float32)[-(FULL_WINDOW - MARGIN) * POSITION :]
        end = math.ceil(len(audio) / POSITION)
        states = encode(audio, math.ceil((max(end, DONOR) + MARGIN) / STRIDE) * STRIDE)
        spans = [states[max(end - start, 0) : max(end - stop, 1)] for start, stop in SPANS]
        return list(torch.cat([span.mean(0) for span in spans]).tolist())

    encode(donor[: DONOR * POSITION], FULL_WINDOW)
    return sign
