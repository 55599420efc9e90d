"""Real architectures with a few random weights, saved as checkpoints."""

import tokenizers
import torch
import transformers as tf

TEXT = "What is on the table? Answer with one word. (Entity: cup, Relationship: on, Entity: table) user assistant"
LANGUAGE = {
    **{"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2},
    **{"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 1500},
}
VISION = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}


def _tokenizer(**named):
    model = tokenizers.Tokenizer(tokenizers.models.BPE())
    model.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    model.decoder = tokenizers.decoders.ByteLevel()
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        initial_alphabet=alphabet, special_tokens=["<pad>", "<s>", "</s>"], show_progress=False
    )
    model.train_from_iterator([TEXT], trainer)
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=model, pad_token="<pad>", bos_token="<s>", eos_token="</s>", extra_special_tokens=named
    )


def _template(image):
    return (
        "<s>{% for message in messages %}{{ message.role }}: {% for part in message.content %}"
        "{% if part.type == 'image' %}" + image + "{% else %}{{ part.text }}{% endif %}{% endfor %}</s>{% endfor %}"
        "{% if add_generation_prompt %}assistant: {% endif %}"
    )


def _language(tokenizer, model_type, **more):
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    return {"model_type": model_type, "vocab_size": len(tokenizer), **LANGUAGE, **ids, **more}


def _llava(images, processor, config, **more):
    tokenizer = _tokenizer(image_token="<image>")
    return processor(
        images(size={"shortest_edge": 28}, crop_size={"height": 28, "width": 28}, **more),
        tokenizer,
        patch_size=7,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=_template("<image>\n"),
    ), config(
        vision_config={"model_type": "clip_vision_model", "image_size": 28, "patch_size": 7, **VISION},
        text_config=_language(tokenizer, "mistral" if more else "llama"),
        image_token_index=tokenizer.image_token_id,
        **more,
    )


def llava():
    return _llava(tf.CLIPImageProcessor, tf.LlavaProcessor, tf.LlavaConfig)


def llava_next():
    grids = [[28, 56], [56, 28], [56, 56]]
    return _llava(tf.LlavaNextImageProcessor, tf.LlavaNextProcessor, tf.LlavaNextConfig, image_grid_pinpoints=grids)


def internvl():
    tokenizer = _tokenizer(
        start_image_token="<img>", end_image_token="</img>", context_image_token="<IMG_CONTEXT>", video_token="<video>"
    )
    images = tf.GotOcr2ImageProcessor(size={"height": 28, "width": 28}, max_patches=6)
    processor = tf.InternVLProcessor(
        images, tokenizer, tf.InternVLVideoProcessor(), image_seq_length=4, chat_template=_template("<IMG_CONTEXT>\n")
    )
    return processor, tf.InternVLConfig(
        vision_config={"image_size": [28, 28], "patch_size": [7, 7], **VISION},
        text_config=_language(tokenizer, "qwen2"),
        image_token_id=tokenizer.context_image_token_id,
        image_seq_length=4,
    )


def idefics3():
    tokenizer = _tokenizer()
    images = tf.Idefics3ImageProcessor(size={"longest_edge": 84}, max_image_size={"longest_edge": 28})
    processor = tf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=_template("<image>"))
    return processor, tf.Idefics3Config(
        vision_config={"image_size": 28, "patch_size": 7, **VISION},
        text_config=_language(tokenizer, "llama"),
        image_token_id=processor.image_token_id,
        pad_token_id=0,
        scale_factor=2,
    )


def qwen2_5_vl():
    tokenizer = _tokenizer(
        image_token="<|image_pad|>", video_token="<|video_pad|>", opening="<|vision_start|>", closing="<|vision_end|>"
    )
    images = tf.Qwen2VLImageProcessor(size={"shortest_edge": 56 * 56, "longest_edge": 140 * 140})
    template = _template("<|vision_start|><|image_pad|><|vision_end|>")
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
    number = tokenizer.convert_tokens_to_ids
    return tf.Qwen2_5_VLProcessor(
        images, tokenizer, tf.Qwen2VLVideoProcessor(), chat_template=template
    ), tf.Qwen2_5_VLConfig(
        vision_config={"depth": 2, "hidden_size": 16, "intermediate_size": 24, "num_heads": 2, "out_hidden_size": 32}
        | {"fullatt_block_indexes": [1]},
        text_config=_language(tokenizer, "qwen2_5_vl_text", rope_parameters=rope),
        image_token_id=number("<|image_pad|>"),
        video_token_id=number("<|video_pad|>"),
        vision_start_token_id=number("<|vision_start|>"),
        vision_end_token_id=number("<|vision_end|>"),
    )


ARCHITECTURES = {build.__name__: build for build in (idefics3, llava, llava_next, internvl, qwen2_5_vl)}


def save_tiny_model(architecture, folder):
    processor, config = ARCHITECTURES[architecture]()
    torch.manual_seed(0)
    model = tf.AutoModelForImageTextToText.from_config(config)
    with torch.no_grad():
        # At the usual scale, every prompt would get the same reply.
        for weights in model.parameters():
            if weights.dim() > 1:
                weights.normal_(std=0.25)
    # Several ways to stop, so that replies differ in length.
    model.generation_config = tf.GenerationConfig(
        eos_token_id=[2, *range(140, 215, 3)], pad_token_id=0, repetition_penalty=1.5
    )
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)
