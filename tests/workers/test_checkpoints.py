import pytest

from workers.adapters.checkpoints import files_to_load

SETTINGS = ["config.json", "1_Pooling/config.json", "spiece.model", "merges.txt", "chat_template.jinja"]
OTHERS = ["README.md", "tf_model.h5", "training_args.bin", "onnx/model.onnx", "onnx/config.json", "openvino/model.bin"]


@pytest.mark.parametrize(
    ("weights", "taken"),
    [
        (["model.safetensors", "pytorch_model.bin"], ["model.safetensors"]),
        (["pytorch_model-00001-of-00002.bin"], ["pytorch_model-00001-of-00002.bin"]),
        (["model.safetensors", "2_Dense/pytorch_model.bin"], ["model.safetensors", "2_Dense/pytorch_model.bin"]),
    ],
)
def test_a_fetch_takes_the_settings_and_one_form_of_the_weights(weights, taken):
    assert files_to_load([*SETTINGS, *OTHERS, *weights]) == [*SETTINGS, *taken]
