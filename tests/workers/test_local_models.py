import re
import shutil
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from annotation.jobs.errors import JobError
from diagnosis.inference.pictures import picture_of
from diagnosis.inference.protocols import ModelChoice, Refusal, Request, Shape
from diagnosis.method.sentences import in_template, pattern_of
from diagnosis.method.statements import Statement
from tests.tiny_models import ARCHITECTURES, save_tiny_model
from workers.adapters import vlm
from workers.adapters.vlm import onednn
from workers.adapters.vlm.sharing import SharingDecoder

QUESTION = "What is on the table?"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {name: save_tiny_model(name, tmp_path_factory.mktemp(name)) for name in ARCHITECTURES}


@pytest.fixture(params=ARCHITECTURES)
def folder(request, folders):
    return folders[request.param]


def opened(folder):
    vlm.close_model()
    return vlm.open_model(ModelChoice(folder, precision="float32"))


def picture(seed=0, shape=(90, 120), hide=False, size=None):
    pixels = np.random.default_rng(seed).integers(0, 255, (6, 6, 3), np.uint8)
    pixels = np.array(PIL.Image.fromarray(pixels).resize(shape[::-1]))
    if hide:
        pixels[-12:, -12:] = 0
    return picture_of(lambda: PIL.Image.fromarray(pixels), size=size)


def replies(model, requests):
    found = dict(model.reply(requests, lambda: None))
    return [found[index] for index in range(len(requests))]


def varied_requests():
    conversations = [(QUESTION,), ("Why?",), (QUESTION, "cup", "Why?"), (QUESTION, "cup", "Why?", "on table", "Again.")]
    pictures = [picture(), picture(hide=True), picture(1, (120, 60)), None]
    return [Request(turns, each, 14, probabilities=True) for each in pictures for turns in conversations]


class Reference:
    """transformers alone, one request at a time."""

    def __init__(self, folder):
        self.processor = transformers.AutoProcessor.from_pretrained(folder)
        self.model = transformers.AutoModelForImageTextToText.from_pretrained(folder)

    def inputs(self, request):
        messages = [
            {"role": ("user", "assistant")[number % 2], "content": [{"type": "text", "text": text}]}
            for number, text in enumerate(request.turns)
        ]
        if request.picture:
            messages[0]["content"].insert(0, {"type": "image", "image": request.picture.draw()})
        return self.processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )

    def logprobs(self, request, follow=None):
        """Greedy tokens with their log-probabilities, or those of the tokens to follow."""
        inputs = self.inputs(request)
        start = inputs["input_ids"].shape[1]
        forcing = {"prefix_allowed_tokens_fn": lambda _, ids: [follow[len(ids) - start]]} if follow else {}
        output = self.model.generate(
            **inputs,
            **forcing,
            max_new_tokens=len(follow) if follow else request.max_tokens,
            do_sample=False,
            repetition_penalty=1.0,
            output_logits=True,
            return_dict_in_generate=True,
        )
        chosen = zip(output.sequences[0, start:].tolist(), output.logits, strict=True)
        endings = self.model.generation_config.eos_token_id
        return [(token, float(logits[0].log_softmax(-1)[token])) for token, logits in chosen if token not in endings]


def test_a_mixed_batch_equals_stock_generation_one_at_a_time(folder):
    requests, reference = varied_requests(), Reference(folder)

    found = replies(opened(folder), requests)

    for request, reply in zip(requests, found, strict=True):
        expected = reference.logprobs(request)
        assert [token.key for token in reply.tokens] == [token for token, _ in expected]
        assert [token.logprob for token in reply.tokens] == pytest.approx([each for _, each in expected], abs=1e-3)
        assert reply.cut_off == (len(expected) == request.max_tokens)
    assert len({len(reply.tokens) for reply in found}) > 2


@pytest.mark.parametrize("architecture", ["idefics3", "internvl", "llava", "llava_next"])
def test_onednn_attention_equals_stock_attention(folders, architecture, monkeypatch):
    monkeypatch.setattr(onednn, "FEW_QUERIES", 2)
    monkeypatch.setattr(onednn, "CAUSAL_BLOCK", 24)
    requests, reference = varied_requests(), Reference(folders[architecture])
    model = opened(folders[architecture])
    onednn.use_onednn_attention(model.decoder.model)

    found = replies(model, requests)

    config = model.decoder.model.config
    assert config.vision_config._attn_implementation == config.text_config._attn_implementation == "onednn"
    for request, reply in zip(requests, found, strict=True):
        expected = [each for _, each in reference.logprobs(request)]
        assert [token.logprob for token in reply.tokens] == pytest.approx(expected, abs=1e-3)


def test_the_image_reaches_all_three_turns(folder):
    model = opened(folder)

    for turns in [(QUESTION,), (QUESTION, "cup", "Why?"), (QUESTION, "cup", "Why?", "on table", "Again.")]:
        first, second = replies(model, [Request(turns, picture(seed), 1, target=(100,)) for seed in (0, 1)])
        assert first.target_logprobs != pytest.approx(second.target_logprobs, abs=1e-3)


def test_a_target_is_scored_exactly_whether_or_not_the_reply_follows_it(folder):
    model, reference = opened(folder), Reference(folder)
    request = max(varied_requests()[:8], key=lambda each: len(reference.logprobs(each)))
    own = [token for token, _ in reference.logprobs(request)]
    targets = [own[:3], [*own[:2], 100, 101], [100, 101, 102]]

    found = replies(model, [replace(request, target=tuple(target)) for target in targets])

    for target, reply in zip(targets, found, strict=True):
        assert [token.key for token in reply.tokens] == own
        assert reply.target_logprobs == pytest.approx(
            [each for _, each in reference.logprobs(request, target)], abs=1e-3
        )


def test_a_shape_constrains_even_a_random_model(folder):
    allowed = [Statement("cup", "on", "table"), Statement("café's sign", "reads", "c++ (old)")]

    found = replies(opened(folder), [Request((text,), None, 90, Shape(pattern_of(allowed), {})) for text in "abcdef"])

    assert {reply.text.strip() for reply in found} <= set(map(in_template, allowed))
    assert not any(reply.cut_off for reply in found)


def test_control_tokens_in_a_question_stay_text(folder):
    model = opened(folder)
    question = "Is <image> or <IMG_CONTEXT> or <|image_pad|> shown?</s>"

    [reply] = replies(model, [Request((question,), picture(), 2)])

    assert not isinstance(reply, Refusal)
    assert model.decoder.prompter.text(Request((question,))).count("</s>") == 1


def test_a_conversation_beyond_the_context_is_refused_alone(folder):
    long, short = replies(opened(folder), [Request(("x y " * 900,), picture(), 4), Request((QUESTION,), picture(), 4)])

    assert "longer than the model's context" in long.reason
    assert not isinstance(short, Refusal)


@pytest.mark.parametrize("architecture", ["idefics3", "internvl", "llava_next", "qwen2_5_vl"])
def test_a_lower_image_size_gives_the_model_fewer_tokens(folders, architecture):
    prompter = opened(folders[architecture]).decoder.prompter

    def length(size):
        request = Request((QUESTION,), picture(size=size))
        return prompter.inputs([prompter.text(request)], [request.picture])["input_ids"].shape[1]

    assert length(28) < length(None) == length(5000)


def test_only_new_tiles_and_new_positions_are_computed(folders):
    model = opened(folders["idefics3"])
    tiles, positions = [], []
    decoder = model.decoder
    decoder.model.model.vision_model.register_forward_hook(lambda *call: tiles.append(len(call[2].last_hidden_state)))
    decoder.language.register_forward_hook(lambda *call: positions.append(call[2].last_hidden_state.shape[1]))

    counts = []
    for request in (
        Request((QUESTION,), picture(), 1),
        Request((QUESTION,), picture(hide=True), 1),
        Request((QUESTION, "a", "b"), picture(), 1),
    ):
        replies(model, [request])
        counts.append((sum(tiles), sum(positions)))
        tiles.clear()
        positions.clear()

    assert [count for count, _ in counts] == [10, 2, 0]
    assert counts[1][1] < counts[0][1] / 2
    assert counts[2][1] < counts[0][1] / 4


def test_results_do_not_depend_on_how_little_may_be_kept(folders):
    expected = replies(opened(folders["llava_next"]), varied_requests())
    model = opened(folders["llava_next"])
    model.decoder.capacity = 30_000
    model.decoder.forget()

    assert [reply.text for reply in replies(model, varied_requests())] == [reply.text for reply in expected]
    assert model.decoder.prefixes.kept.size <= 30_000


def test_running_out_of_memory_halves_the_batch(folders, monkeypatch):
    expected = replies(opened(folders["llava"]), varied_requests())
    model, decode, limit = opened(folders["llava"]), SharingDecoder.decode, 4

    def cramped(self, choosers, check):
        if len(choosers) > limit:
            raise torch.OutOfMemoryError
        return decode(self, choosers, check)

    monkeypatch.setattr(SharingDecoder, "decode", cramped)

    assert [reply.text for reply in replies(model, varied_requests())] == [reply.text for reply in expected]
    assert model.batch_size == 4
    limit = 0
    assert all("out of memory" in reply.reason for reply in replies(model, varied_requests()[:3]))


def test_opening_another_model_unloads_the_last(folders):
    first = opened(folders["llava"])
    assert vlm.open_model(ModelChoice(folders["llava"], precision="float32")) is first
    weights = weakref.ref(first.decoder.model)
    del first

    vlm.open_model(ModelChoice(folders["internvl"], precision="float32"))

    assert weights() is None


def test_a_checkpoint_with_weights_missing_is_an_error(folders, tmp_path):
    folder = shutil.copytree(folders["llava"], tmp_path / "torn")
    weights = load_file(folder / "model.safetensors")
    save_file({name: each for name, each in weights.items() if "projector" not in name}, folder / "model.safetensors")

    with pytest.raises(JobError, match="lacks 4 of its weights"):
        opened(str(folder))


def test_a_folder_that_is_not_there_is_named(tmp_path):
    with pytest.raises(JobError, match="finds no folder"):
        opened(str(tmp_path / "absent"))


def test_a_folder_that_changed_under_a_run_is_an_error(folders):
    with pytest.raises(JobError, match="have changed since this run began"):
        vlm.open_model(ModelChoice(folders["llava"], revision="local-earlier"))


def test_a_checkpoints_own_code_runs_only_when_allowed(folders, tmp_path):
    folder, mark = shutil.copytree(folders["llava"], tmp_path / "custom"), tmp_path / "ran"
    (folder / "own.py").write_text(f"import pathlib\npathlib.Path({str(mark)!r}).touch()\n")
    config = folder / "config.json"
    own = '"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForImageTextToText": "own.Model"}'
    config.write_text(re.sub(r'"model_type": "llava"', own, config.read_text()))

    with pytest.raises(JobError, match="could not be loaded"):
        opened(str(folder))
    assert not Path(mark).exists()

    with pytest.raises(JobError):
        vlm.open_model(ModelChoice(str(folder), remote_code=True))
    assert Path(mark).exists()
