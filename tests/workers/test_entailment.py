import pytest
import torch
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

from annotation.jobs.errors import JobError
from annotation.jobs.profiles import PROFILES
from diagnosis.method.behaviour import Thresholds
from diagnosis.method.contradictions import contradicts, entailment_queries
from diagnosis.method.statements import Statement
from workers.adapters.entailment import EntailmentModel

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cup", "on", "under", "table"]


def tiny_classifier(folder, labels, *, always=None):
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
    )
    model = BertForSequenceClassification(config)
    if always is not None:
        model.classifier.bias.data[always] = 100
    model.save_pretrained(folder)
    BertTokenizer(vocab={word: number for number, word in enumerate(WORDS)}).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(["CONTRADICTION", "NEUTRAL", "ENTAILMENT"], 1), (["entailment", "neutral", "contradiction"], 0)],
)
def test_the_label_is_found_by_name(tmp_path, labels, expected):
    model = EntailmentModel(tiny_classifier(tmp_path, labels, always=0))

    assert model.contradiction([("cup on table", "cup under table")]) == pytest.approx([expected])
    assert model.revision.startswith("local-")


def test_a_batch_gives_each_pair_its_own_result_in_order(tmp_path):
    model = EntailmentModel(tiny_classifier(tmp_path, ["contradiction", "neutral", "entailment"]))
    pairs = [("cup " * length, "on table") for length in (*range(40, 0, -1), 3, 900)]

    together = model.contradiction(pairs)

    assert together == pytest.approx([model.contradiction([pair])[0] for pair in pairs], abs=1e-4)
    assert max(together) - min(together) > 0.01
    assert model.contradiction([]) == []


def test_a_classifier_of_something_else_is_refused(tmp_path):
    with pytest.raises(JobError, match="its labels are negative, positive"):
        EntailmentModel(tiny_classifier(tmp_path, ["negative", "positive"]))


@pytest.mark.real_models
def test_the_default_model_tells_contradictions_from_rewordings():
    model = EntailmentModel(PROFILES["compact"].contradiction)

    def check(first, second):
        first, second = Statement(*first.split(", ")), Statement(*second.split(", "))
        probabilities = model.contradiction(entailment_queries(first, second))
        return contradicts(first, second, probabilities, thresholds=Thresholds())

    assert check("cup, on, table", "cup, under, table")
    assert check("glass, is, full", "glass, is, empty")
    assert check("dog, chasing, cat", "cat, chasing, dog")
    assert not check("dog, chasing, cat", "cat, chased by, dog")
    assert not check("cup, on, table", "table, under, cup")
    assert not check("man, riding, bike", "man, on, bicycle")
