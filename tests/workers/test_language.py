import numpy as np
import pytest
import torch
import transformers as tf

from annotation.jobs.errors import JobError
from diagnosis.inference.protocols import Query, Refusal
from tests.tiny_models import LANGUAGE, _tokenizer
from workers import shelf
from workers.adapters.language import TextModel
from workers.adapters.word_vectors import ContextualWords

CHAT = "<s>{% for message in messages %}{{ message.role }}:\n{{ message.content }}</s>{% endfor %}assistant:"
PROMPTS = ["What is on the table?", "Answer with one word. What is on the table? cup", "table"]


def saved(folder, kind, template=None):
    torch.manual_seed(0)
    tokenizer = _tokenizer()
    tokenizer.chat_template = template
    ids = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 2}
    sizes = {"d_model": 32, "d_ff": 48, "d_kv": 8, "num_layers": 2, "num_heads": 4}
    model = {
        "t5": lambda: tf.T5ForConditionalGeneration(tf.T5Config(**ids, **sizes, decoder_start_token_id=0)),
        "qwen2": lambda: tf.Qwen2ForCausalLM(tf.Qwen2Config(**ids, **LANGUAGE, initializer_range=0.3)),
        "bert": lambda: tf.BertModel(tf.BertConfig(**ids, **LANGUAGE)),
    }[kind]()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval(), tf.AutoTokenizer.from_pretrained(folder)


def replies(model, queries):
    return [reply for _, reply in sorted(model.reply(queries, lambda: None))]


@pytest.mark.parametrize("kind", ["t5", "qwen2"])
def test_batched_replies_equal_those_of_each_prompt_alone(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("workers.adapters.language.best_precision", lambda device: "float32")
    model, tokenizer = saved(tmp_path, kind, CHAT)
    adapter, labels = TextModel(str(tmp_path)), ("A", "B", "C")

    weighed = replies(adapter, [Query(prompt, labels) for prompt in PROMPTS])
    written = replies(adapter, [Query(prompt) for prompt in PROMPTS])

    for prompt, choice, words in zip(PROMPTS, weighed, written, strict=True):
        ids = tokenizer(prompt if kind == "t5" else f"<s>user:\n{prompt}</s>assistant:", return_tensors="pt").input_ids
        start = {"decoder_input_ids": torch.tensor([[0]])} if kind == "t5" else {}
        expected = model(ids, **start).logits[0, -1, tokenizer.convert_tokens_to_ids(labels)].log_softmax(0)
        assert choice.target_logprobs == pytest.approx(expected.tolist(), abs=1e-4)
        assert choice.text == labels[expected.argmax()]
        new = model.generate(ids, max_new_tokens=16, do_sample=False)[0, 1 if kind == "t5" else ids.shape[1] :]
        assert words.text == tokenizer.decode(new, skip_special_tokens=True)


def test_a_prompt_past_the_limit_is_refused_and_not_cut(tmp_path):
    saved(tmp_path, "t5")

    [reply] = replies(TextModel(str(tmp_path)), [Query("table " * 3000, ("A", "B"))])

    assert isinstance(reply, Refusal)
    assert "longer than 2,048 tokens" in reply.reason


def test_a_model_that_follows_no_instructions_is_an_error(tmp_path):
    saved(tmp_path, "qwen2")

    with pytest.raises(JobError, match="no chat template"):
        TextModel(str(tmp_path))


def test_a_word_in_context_is_the_sum_of_its_pieces_at_the_layer(tmp_path):
    model, tokenizer = saved(tmp_path, "bert")
    words = ["zebra", "table"]

    empty, _, vectors = ContextualWords(str(tmp_path), 1).in_context([[], ["cup"] * 9, words])

    inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    states = model(**inputs, output_hidden_states=True).hidden_states[1][0].detach().numpy()
    expected = [states[np.array(inputs.word_ids()) == word].sum(axis=0) for word in (0, 1)]
    assert vectors == pytest.approx(np.array(expected), abs=1e-4)
    assert len(empty) == 0


def test_a_worker_unloads_what_it_held_for_another_purpose():
    shelf.turn_to("pruning")
    first = shelf.loaded(object)
    shelf.turn_to("pruning")
    assert shelf.loaded(object) is first

    shelf.turn_to("judging")

    assert shelf.loaded(object) is not first
