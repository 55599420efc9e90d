"""Encoding each distinct tile once. All that is special to one architecture is here."""

import hashlib
from typing import Any, NamedTuple

import torch

from diagnosis.inference.protocols import Check, Picture
from workers.adapters.vlm.prompting import Prompter
from workers.adapters.vlm.recent import Recent


class Tiling:
    """For models whose tiles' features simply follow one another: LLaVA-1.5 and InternVL."""

    def __init__(self, model: Any, prompter: Prompter) -> None:
        self.model, self.prompter = model.base_model, prompter

    def cut(self, picture: Picture, **options: Any) -> Any:
        image_token = self.prompter.processor.image_token
        return self.prompter.inputs([image_token], [picture], return_text_replacement_offsets=True, **options)

    def pixel_values(self, tiles: torch.Tensor) -> torch.Tensor:
        return tiles

    def encode(self, tiles: torch.Tensor) -> list[torch.Tensor]:
        return list(self.model.get_image_features(tiles, return_dict=True).pooler_output)

    def join(self, features: list[torch.Tensor], inputs: Any) -> torch.Tensor:
        return torch.cat(features)


class IdeficsTiling(Tiling):
    """Its tiles are large, so they stay bytes until one proves to be new."""

    def __init__(self, model: Any, prompter: Prompter) -> None:
        super().__init__(model, prompter)
        # The embeddings come transposed, and every layer's residual would keep that slow layout.
        self.model.vision_model.embeddings.register_forward_hook(lambda _, __, output: output.contiguous())

    def cut(self, picture: Picture, **options: Any) -> Any:
        return super().cut(picture, do_rescale=False, do_normalize=False, do_pad=False)

    def pixel_values(self, tiles: torch.Tensor) -> torch.Tensor:
        own = self.prompter.processor.image_processor
        return own.rescale_and_normalize(
            tiles, own.do_rescale, own.rescale_factor, own.do_normalize, own.image_mean, own.image_std
        )

    def encode(self, tiles: torch.Tensor) -> list[torch.Tensor]:
        return list(self.model.connector(self.model.vision_model(pixel_values=tiles).last_hidden_state))


class LlavaNextTiling(Tiling):
    def encode(self, tiles: torch.Tensor) -> list[torch.Tensor]:
        config = self.model.config
        states = self.model.vision_tower(tiles, output_hidden_states=True).hidden_states
        layers = config.vision_feature_layer
        chosen = torch.cat([states[layer] for layer in ([layers] if isinstance(layers, int) else layers)], dim=-1)
        without_class_token = config.vision_feature_select_strategy == "default"
        return list(self.model.multi_modal_projector(chosen[:, 1:] if without_class_token else chosen))

    def join(self, features: list[torch.Tensor], inputs: Any) -> torch.Tensor:
        strategy = self.model.config.vision_feature_select_strategy
        packed, _ = self.model.pack_image_features(
            [torch.stack(features)], inputs["image_sizes"], strategy, image_newline=self.model.image_newline
        )
        return packed[0]


TILINGS = {
    "idefics3": IdeficsTiling,
    "smolvlm": IdeficsTiling,
    "internvl": Tiling,
    "llava": Tiling,
    "llava_next": LlavaNextTiling,
}


class Seen(NamedTuple):
    placeholder: str
    """The text that the processor puts in the place of the image token."""
    features: torch.Tensor


class Eye:
    def __init__(self, model: Any, tiling: Tiling, *, capacity: int) -> None:
        self.model, self.tiling = model, tiling
        # A CPU gains nothing from more than one tile at a time, and stays quicker to cancel.
        self.tiles_at_once = 1 if model.device.type == "cpu" else 16
        self.tiles = Recent[torch.Tensor](capacity // 2, lambda features: features.nbytes)
        self.pictures = Recent[Seen](capacity // 2, lambda seen: seen.features.nbytes)

    def see(self, picture: Picture, check: Check) -> Seen:
        seen = self.pictures.get(picture)
        if seen is None:
            inputs = self.tiling.cut(picture)
            features = self._features(inputs["pixel_values"].flatten(0, -4), check)
            seen = Seen(inputs["text_replacement_offsets"][0][0]["replacement"], self.tiling.join(features, inputs))
            self.pictures.put(picture, seen)
        return seen

    def _features(self, tiles: torch.Tensor, check: Check) -> list[torch.Tensor]:
        keys = [hashlib.sha256(tile.contiguous().numpy()).digest() for tile in tiles]
        found = {key: features for key in keys if (features := self.tiles.get(key)) is not None}
        new = list({key: index for index, key in enumerate(keys) if key not in found}.values())
        for start in range(0, len(new), self.tiles_at_once):
            check()
            indices = new[start : start + self.tiles_at_once]
            encoded = self.tiling.encode(
                self.tiling.pixel_values(tiles[indices]).to(self.model.device, self.model.dtype)
            )
            for index, features in zip(indices, encoded, strict=True):
                found[keys[index]] = features.clone()
                self.tiles.put(keys[index], found[keys[index]])
        return [found[key] for key in keys]
