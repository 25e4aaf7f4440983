"""Detecting the format of a model file from its first bytes and its suffix. Cheap to import, as the window does so."""

import codecs
import re
from enum import Enum, auto
from pathlib import Path

# For a file dialog. A model is recognised by its contents, whatever its suffix.
MODEL_SUFFIXES = (".json", ".ubj", ".bst", ".model", ".txt", ".lgb", ".skops", ".pmml", ".xml")

_HEAD_BYTES = 16_384
_COMPRESSED_HEAD_BYTES = 1_000_000  # bzip2 gives no output before the end of its first block
_DECOMPRESSED_HEAD_BYTES = 512
_MAX_DECOMPRESSOR_BYTES = 100_000_000
_COMPRESSION_SIGNATURE = re.compile(
    rb"(?P<zlib>\x1f\x8b|\x78[\x01\x5e\x9c\xda])|(?P<bzip2>BZh[1-9])|(?P<lzma>\xfd7zXZ\x00|\x5d\x00\x00)"
)


class ModelFormat(Enum):
    """A format in which other programs save models. Not all of them can be imported."""

    LIGHTGBM_TEXT = auto()
    XGBOOST_JSON = auto()
    XGBOOST_UBJSON = auto()
    SKOPS = auto()
    PMML = auto()
    PICKLE = auto()
    R_DATA = auto()
    ONNX = auto()
    CATBOOST = auto()
    XGBOOST_BINARY = auto()
    XGBOOST_DUMP = auto()
    LIGHTGBM_DUMP = auto()


_PICKLE_SIGNATURES = (
    rb"\x80[\x02-\x05]",  # protocols 2 to 5
    # Protocols 0 and 1 have no header. They begin with a class or a container, and store it in the memo.
    rb"\(*c[\w.]+\n[\w.]+\n(p[01]\n\(|q[\x00\x01])",
    rb"\(+[dl]p[01]\n|\(*[}\]]q[\x00\x01]",
    rb"ZF0x[0-9a-f]+ ",  # joblib before 0.10
    rb"\x04\x22\x4d\x18.{7,24}\x80[\x02-\x05]",  # an LZ4 frame, which stores its first bytes as literals
)
# Each is matched at the start of the file.
_SIGNATURES = {
    ModelFormat.LIGHTGBM_TEXT: rb"tree\r?\n(version=v|num_class=)\d",
    ModelFormat.XGBOOST_JSON: rb'\s*\{\s*("version"\s*:\s*\[[\d\s,]*\]\s*,\s*)?"learner"\s*:\s*\{',
    ModelFormat.XGBOOST_UBJSON: rb"\{[iUIlL]\x00*\x07learner\{",
    ModelFormat.SKOPS: rb"PK\x03\x04.{26}(schema\.json|\d{6,}\.np[yz])",
    ModelFormat.PMML: rb"\s*(?=<).*?<(\w+:)?PMML[\s>]",
    ModelFormat.PICKLE: b"|".join(_PICKLE_SIGNATURES),
    ModelFormat.R_DATA: rb"RD[ABX][23]\n[ABX]\n|X\n\x00\x00\x00[\x02\x03]",
    ModelFormat.ONNX: rb"\x08[\x01-\x1f]\x12",
    ModelFormat.CATBOOST: rb'CBM1.{3}\x00|\s*\{\s*"(ctr_data|features_info)"\s*:',
    ModelFormat.XGBOOST_BINARY: rb".{136,200}\x00{7}(gbtree|gblinear|dart)",
    ModelFormat.XGBOOST_DUMP: rb'booster\[0\]:\r?\n|0:\[[^\n]*\] yes=\d|\s*\[\s*\{\s*"nodeid"\s*:\s*0',
    ModelFormat.LIGHTGBM_DUMP: rb'\s*\{\s*"name"\s*:\s*"tree"\s*,\s*"version"\s*:\s*"v\d',
}
# For a file with no known signature. No table has one of these suffixes.
_SUFFIX_FORMATS = {
    ".ubj": ModelFormat.XGBOOST_UBJSON,
    ".bst": ModelFormat.XGBOOST_UBJSON,
    ".skops": ModelFormat.SKOPS,
    ".pmml": ModelFormat.PMML,
    ".pkl": ModelFormat.PICKLE,
    ".pickle": ModelFormat.PICKLE,
    ".joblib": ModelFormat.PICKLE,
    ".rds": ModelFormat.R_DATA,
    ".rda": ModelFormat.R_DATA,
    ".rdata": ModelFormat.R_DATA,
    ".onnx": ModelFormat.ONNX,
    ".cbm": ModelFormat.CATBOOST,
}


def detect_model_format(path: Path) -> ModelFormat | None:
    """Return the format of the file at `path`, or None if it is not a model. Raise `OSError` if it is unreadable."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if compression := _COMPRESSION_SIGNATURE.match(head):
            inner_head = _decompress_head(head + file.read(_COMPRESSED_HEAD_BYTES), compression.lastgroup)
            inner_format = _match_signature(inner_head)
            if inner_format in (ModelFormat.PICKLE, ModelFormat.R_DATA):
                return inner_format
    return _match_signature(head) or _SUFFIX_FORMATS.get(path.suffix.lower())


def _match_signature(head: bytes) -> ModelFormat | None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "ignore").encode()
    head = head.removeprefix(codecs.BOM_UTF8)
    for model_format, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return model_format
    return None


def _decompress_head(data: bytes, method: str | None) -> bytes:
    """Return the first bytes that `data` holds, or no bytes if it is not compressed with `method`."""
    try:
        if method == "bzip2":
            import bz2

            return bz2.BZ2Decompressor().decompress(data, _DECOMPRESSED_HEAD_BYTES)
        if method == "lzma":
            import lzma

            return lzma.LZMADecompressor(memlimit=_MAX_DECOMPRESSOR_BYTES).decompress(data, _DECOMPRESSED_HEAD_BYTES)
        import zlib

        detects_gzip_header = 32
        return zlib.decompressobj(zlib.MAX_WBITS | detects_gzip_header).decompress(data, _DECOMPRESSED_HEAD_BYTES)
    except Exception:  # each module has its own error, and Python may be built without it
        return b""
