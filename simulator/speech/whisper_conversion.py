"""Converts Whisper from the format of OpenAI's repositories to that of CTranslate2, which faster-whisper loads."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simulator.spec.errors import InputError
from simulator.speech.cache import cache_folder, partial_in

OPENAI_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")


def converted(source: Path, name: str) -> Path:
    """The converted model's folder, in which it is kept under `name`."""
    folder = cache_folder() / "whisper" / name.strip("/").replace("/", "--")
    if not folder.is_dir():
        try:
            (partial := partial_in(folder.parent)).mkdir(parents=True)
            _convert(source, partial)
            try:
                partial.rename(folder)
            except OSError:  # another process was quicker
                shutil.rmtree(partial)
        except (OSError, KeyError, ValueError) as error:
            raise InputError(f'cannot convert the Whisper model "{name}": {error!r}') from None
    return folder


def _convert(source: Path, destination: Path) -> None:
    """CTranslate2's own converter needs torch and transformers, only to read these tensors."""
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    shape, decoding = (json.loads((source / file).read_bytes()) for file in OPENAI_FILES[:2])
    tensors = load_file(source / "model.safetensors")
    sizes = (shape[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec = WhisperSpec(*sizes)
    _fill_half(spec.encoder, tensors, "model.encoder")
    _fill_half(spec.decoder, tensors, "model.decoder")
    for convolution in ("conv1", "conv2"):
        _fill_linear(getattr(spec.encoder, convolution), tensors, f"model.encoder.{convolution}")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = tensors["model.decoder.embed_tokens.weight"]
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokens = [tokenizer.id_to_token(number) for number in range(tokenizer.get_vocab_size())]
    timestamps = [f"<|{step / 50:.2f}|>" for step in range(shape["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + timestamps)
    spec.config.suppress_ids = decoding["suppress_tokens"]
    spec.config.suppress_ids_begin = decoding["begin_suppress_tokens"]
    spec.config.alignment_heads = decoding["alignment_heads"]
    spec.config.lang_ids = sorted(decoding.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(destination))
    shutil.copyfile(source / "tokenizer.json", destination / "tokenizer.json")
    mel_bands = {"feature_size": shape["num_mel_bins"]}
    (destination / "preprocessor_config.json").write_text(json.dumps(mel_bands))


def _fill_half(half: Any, tensors: Mapping[str, Any], prefix: str) -> None:
    half.position_encodings.encodings = tensors[f"{prefix}.embed_positions.weight"]
    _fill_norm(half.layer_norm, tensors, f"{prefix}.layer_norm")
    for number, layer in enumerate(half.layer):
        at = f"{prefix}.layers.{number}"
        _fill_attention(layer.self_attention, tensors, f"{at}.self_attn", ("q k v", "out"))
        if hasattr(layer, "attention"):
            _fill_attention(layer.attention, tensors, f"{at}.encoder_attn", ("q", "k v", "out"))
        _fill_norm(layer.ffn.layer_norm, tensors, f"{at}.final_layer_norm")
        _fill_linear(layer.ffn.linear_0, tensors, f"{at}.fc1")
        _fill_linear(layer.ffn.linear_1, tensors, f"{at}.fc2")


def _fill_attention(attention: Any, tensors: Mapping[str, Any], prefix: str, fused: tuple[str, ...]) -> None:
    _fill_norm(attention.layer_norm, tensors, f"{prefix}_layer_norm")
    for linear, projections in zip(attention.linear, fused, strict=True):
        _fill_linear(linear, tensors, *(f"{prefix}.{name}_proj" for name in projections.split()))


def _fill_linear(linear: Any, tensors: Mapping[str, Any], *names: str) -> None:
    """Several are stacked into one. Whisper's key projections have no bias."""
    weights = [tensors[f"{name}.weight"] for name in names]
    biases = [tensors.get(f"{name}.bias", np.zeros(len(w), w.dtype)) for name, w in zip(names, weights, strict=True)]
    linear.weight, linear.bias = np.concatenate(weights), np.concatenate(biases)


def _fill_norm(norm: Any, tensors: Mapping[str, Any], name: str) -> None:
    norm.gamma, norm.beta = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
