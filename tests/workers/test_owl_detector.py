"""OWLv2's code path, on a tiny model with random weights."""

import string
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import torch
from transformers import CLIPTokenizer, Owlv2Config, Owlv2ForObjectDetection, Owlv2ImageProcessor, Owlv2Processor

from annotation.jobs.errors import JobError
from annotation.jobs.profiles import PROFILES
from annotation.proposing.detections import SCORE_FLOOR
from workers.adapters.detectors import detector_for


@pytest.fixture(scope="module")
def owl(tmp_path_factory):
    letters = [*string.ascii_lowercase, *(f"{letter}</w>" for letter in string.ascii_lowercase)]
    vocabulary = {token: index for index, token in enumerate(["!", *letters, "<|startoftext|>", "<|endoftext|>"])}
    tokenizer = CLIPTokenizer(vocab=vocabulary, merges=[], pad_token="!", model_max_length=16)
    processor = Owlv2Processor(Owlv2ImageProcessor(size={"height": 64, "width": 64}), tokenizer)
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    ends = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    torch.manual_seed(0)
    model = Owlv2ForObjectDetection(
        Owlv2Config(
            text_config={**small, **ends, "vocab_size": len(vocabulary), "max_position_embeddings": 16},
            vision_config={**small, "image_size": 64, "patch_size": 16},
            projection_dim=16,
        )
    ).eval()
    # At their first scale, the heads saturate every box and score.
    for weights in (*model.box_head.parameters(), *model.class_head.parameters()):
        torch.nn.init.normal_(weights, std=0.05)
    folder = tmp_path_factory.mktemp("owl")
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return detector_for(replace(PROFILES["paper"], detector=str(folder))), model, processor


def noise(width, height):
    return PIL.Image.fromarray(np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8))


@pytest.mark.parametrize("size", [(200, 90), (90, 200)])
def test_boxes_are_those_of_transformers_less_the_padding(owl, size):
    detector, model, processor = owl
    pixels = noise(*size)
    with torch.no_grad():
        output = model(**processor(images=pixels, text=["cup"], return_tensors="pt"))
    [theirs] = processor.post_process_grounded_object_detection(output, SCORE_FLOOR, target_sizes=[size[::-1]])
    boxes = theirs["boxes"].numpy().clip(0, size * 2)
    visible = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    expected = np.column_stack([boxes, theirs["scores"] * 100])[visible]

    found = detector.detect(pixels, ["cup"])

    assert 0 < len(found) < len(boxes)
    ours = [[*each.box, each.score * 100] for each in found]
    np.testing.assert_allclose(ours, expected[np.argsort(-expected[:, 4])], atol=0.06)


def test_labels_do_not_rob_each_other_and_a_long_one_is_cut(owl):
    detector, pixels, long = owl[0], noise(120, 120), "a very long name " * 20

    together = detector.detect(pixels, ["cup", long])

    alone = detector.detect(pixels, ["cup"])
    assert [each.box for each in together if each.label == "cup"] == [each.box for each in alone]
    assert {each.label for each in together} == {"cup", long}
    assert detector.detect(pixels, []) == []


def test_a_detector_that_does_not_load_ends_the_job(tmp_path):
    with pytest.raises(JobError, match="could not be loaded"):
        detector_for(replace(PROFILES["paper"], detector=str(tmp_path)))
