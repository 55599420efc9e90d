from statistics import fmean, harmonic_mean

import pytest
import torch
from transformers import AutoModel, AutoTokenizer, BertTokenizer, DebertaConfig, DebertaModel

from annotation.jobs.errors import JobError
from workers.adapters.bertscore import BertScorer

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "dog", "cat", "sleeps", "runs", "on", "grass"]


@pytest.fixture(scope="module")
def deberta(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deberta")
    torch.manual_seed(0)
    config = DebertaConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=0.3,
        relative_attention=True,
        position_biased_input=False,
        pos_att_type=["c2p", "p2c"],
    )
    DebertaModel(config).save_pretrained(folder)
    BertTokenizer(vocab={word: number for number, word in enumerate(WORDS)}).save_pretrained(folder)
    return str(folder)


def by_definition(folder, layer, candidate, reference):
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    first, second = (
        model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states[layer][0].detach()
        for text in (candidate, reference)
    )
    return harmonic_mean(
        fmean(max(float(torch.cosine_similarity(token, other, dim=0)) for other in others) for token in tokens[1:-1])
        for tokens, others in ((first, second), (second, first))
    )


@pytest.mark.parametrize("layer", [2, 3])
def test_scores_follow_the_definition_at_the_chosen_layer(deberta, layer):
    candidates = ["a dog runs", "cat", "a cat sleeps on grass"] * 7
    references = [["a cat runs on grass"], ["dog sleeps"], ["grass"]] * 7

    scores = BertScorer(deberta, layer).f1(candidates, references)

    expected = [by_definition(deberta, layer, candidates[row], references[row][0]) for row in range(3)]
    assert scores == pytest.approx(expected * 7, abs=1e-5)


def test_the_best_reference_counts_and_an_empty_text_scores_nothing(deberta):
    scores = BertScorer(deberta, 2).f1(["a dog", " ", "a dog"], [["cat", "a dog", "grass"], ["a dog"], [""]])

    assert scores == pytest.approx([1, 0, 0], abs=1e-5)


def test_a_text_beyond_the_models_length_is_cut(deberta):
    assert BertScorer(deberta, 1).f1(["dog " * 600], [["dog " * 510]]) == pytest.approx([1], abs=1e-5)


def test_a_missing_layer_or_reference_is_an_error(deberta):
    with pytest.raises(JobError, match="no layer 40"):
        BertScorer(deberta, 40)
    with pytest.raises(ValueError, match="at least one reference"):
        BertScorer(deberta, 1).f1(["a dog"], [[]])
