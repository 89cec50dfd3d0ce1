"""A sentence model in ONNX form, which turns a text into a vector of length 1. It needs the `semantic` extra."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from agent_history_ingest.model.errors import BadInputError, HistoryError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
MOST_TOKENS = 96
STORED_AS = "<f2"
_MOST_WORKERS = 4

Vector = NDArray[numpy.float32]


def fetch(model: str) -> Path:
    """The folder of a model that is named by its folder, or by its name on Hugging Face."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder.resolve()
    if model.startswith(("/", ".", "~")) or model.count("/") != 1:
        raise BadInputError(f"{model} is no folder, and no model's name such as {DEFAULT_MODEL}.")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    revision = _DEFAULT_REVISION if model == DEFAULT_MODEL else None
    try:
        folder = Path(hf_hub_download(model, _TOKENIZER, revision=revision)).parent
        for name in _WEIGHTS:
            try:
                hf_hub_download(model, name, revision=revision)
                break
            except EntryNotFoundError as error:
                if isinstance(error, LocalEntryNotFoundError):
                    raise
    except Exception as error:  # The hub's client passes on whatever its transport raises.
        reason = str(error).strip().partition("\n")[0]
        raise HistoryError(
            f"Cannot download {model} from Hugging Face: {reason} `--model FOLDER` takes a copy that you have."
        ) from None
    return folder


def has_model(folder: Path) -> bool:
    return (folder / _TOKENIZER).is_file() and any((folder / name).is_file() for name in _WEIGHTS)


def _weights_in(folder: Path) -> Path:
    if not has_model(folder):
        raise BadInputError(
            f"{folder} holds no model: it needs {_TOKENIZER}, and one of {', '.join(_WEIGHTS)}."
        )
    return next(folder / name for name in _WEIGHTS if (folder / name).is_file())


def stamp_of(folder: Path) -> str:
    """Vectors of two models cannot be compared. This tells them apart, wherever they lie."""
    with _weights_in(folder).open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest()


class Encoder:
    def __init__(self, folder: Path) -> None:
        weights, options = _weights_in(folder), onnxruntime.SessionOptions()
        # Texts are short, so one text to a processor is faster than one text on all of them.
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        onnxruntime.disable_telemetry_events()
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER)).compile()
            self._model = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._model.get_inputs()]
            self.vector("Does it run?")
        except Exception as error:  # Neither library has a class for its errors.
            raise BadInputError(f"The model in {folder} cannot be used: {error}") from None

    def vector(self, text: str) -> Vector:
        """The mean of its first tokens. Each text runs alone: in a batch, a quantized model mixes their scales."""
        cut = tokenizers.Truncation(MOST_TOKENS)
        text = text.encode("utf-8", "replace").decode()
        ids = numpy.array([self._tokenizer.encode(text, truncation=cut, padding=None).ids], numpy.int64)
        given = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        mean = self._model.run(None, {name: given[name] for name in self._inputs})[0][0].mean(axis=0)
        return numpy.asarray(mean / (numpy.linalg.norm(mean) or 1), numpy.float32)

    def packed(self, texts: Sequence[str]) -> list[bytes]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS)) as pool:
            return [each.astype(STORED_AS).tobytes() for each in pool.map(self.vector, texts)]


@lru_cache(maxsize=2)
def encoder_in(folder: Path, stamp: str) -> Encoder:
    """The model that has this stamp. A server keeps it loaded."""
    if not has_model(folder) or stamp_of(folder) != stamp:
        raise HistoryError(f"The model in {folder} is gone or has changed. Run `agent-history embed`.")
    return Encoder(folder)
