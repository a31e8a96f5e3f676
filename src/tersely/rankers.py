"""Rankers that come with tersely. A ranker is any function from a query and passages to a score for each."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from tersely._errors import ConfigError
from tersely._extras import needs_extra
from tersely.content import Ranker

__all__ = ["DEFAULT_MODEL", "Ranker", "local"]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_POOLING = "1_Pooling/config.json"
_BATCH = 16  # passages of like length, so that little is padding
_REGISTERING = threading.Lock()


def local(model: str | os.PathLike[str] = DEFAULT_MODEL) -> Ranker:
    """Rank by the meaning of an embedding model that runs on this machine's processor.

    `model` is a folder, or the name of a model with ONNX weights on the Hugging Face hub. This call downloads
    it if it is not in the hub's cache yet.
    """
    if not isinstance(model, str | os.PathLike):
        raise ConfigError(f"model must be a model's name or a folder, not {model!r}.")
    with needs_extra("meaning"):
        import fastembed  # noqa: F401
    folder = Path(model).expanduser()
    return _Local(folder.resolve() if folder.is_dir() else _downloaded(str(model)), model == DEFAULT_MODEL)


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        for weights in _WEIGHTS:
            cached = [try_to_load_from_cache(name, file) for file in (*_SETTINGS[:3], weights)]
            if all(isinstance(path, str) for path in cached):
                return Path(str(cached[0])).parent
        return Path(snapshot_download(name, allow_patterns=[*_WEIGHTS, *_SETTINGS, _POOLING]))
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise ConfigError(
            f"{name!r} is no folder, and cannot be had from the Hugging Face hub. {cause}"
        ) from error


class _Local:
    def __init__(self, folder: Path, only_english: bool) -> None:
        self._folder, self._only_english = folder, only_english
        weights = next((name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None:
            raise ConfigError(f"The model in {folder} has no {' or '.join(_WEIGHTS)}. Choose one in ONNX.")
        try:
            self._model = _loaded(folder, weights)
        except Exception as error:
            raise ConfigError(
                f"Cannot load the model in {folder}. {type(error).__name__}: {error}"
            ) from error

    def __reduce__(self) -> tuple[type, tuple[Path, bool]]:
        return _Local, (self._folder, self._only_english)  # for the proxy's worker processes

    def __deepcopy__(self, memo: object) -> "_Local":
        return self

    def __call__(self, query: str, passages: list[str]) -> list[float]:
        letters = list(filter(str.isalpha, query))
        if self._only_english and 2 * sum(map(str.isascii, letters)) < len(letters):
            return [0.0] * len(passages)  # in another script its guesses would only disturb what words find
        texts = sorted({query, *passages}, key=lambda text: (len(text), text))
        sendable = [text.encode(errors="replace").decode() for text in texts]
        vectors = dict(zip(texts, self._model.embed(sendable, batch_size=_BATCH), strict=True))
        # Rounded, so that the last digits, in which processors differ, seldom decide.
        return [round(float(vectors[passage] @ vectors[query]), 4) for passage in passages]


def _loaded(folder: Path, weights: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name, pooling = f"tersely:{folder}", folder / _POOLING
    takes_first_token = pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    with _REGISTERING:
        if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
            TextEmbedding.add_custom_model(
                name,
                pooling=PoolingType.CLS if takes_first_token else PoolingType.MEAN,
                normalization=True,
                sources=ModelSource(hf=name),
                dim=json.loads((folder / "config.json").read_bytes())["hidden_size"],
                model_file=weights,
            )
    return TextEmbedding(name, cache_dir=str(folder), specific_model_path=str(folder), local_files_only=True)
