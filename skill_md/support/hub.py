"""Model files from the Hugging Face hub: downloaded once, and never a long wait when it can't be reached."""

import os
from pathlib import Path

from huggingface_hub import constants

from skill_md.support.background import in_thread

PROBE_SECONDS = 4
# The thresholds and the local reader were fitted to these very weights. Any other model is taken at its main branch.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "google-bert/bert-base-chinese": "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
}
ADVICE = "set HF_ENDPOINT to a mirror of the hub, or routing.encoder to a folder that holds the model"


class DownloadError(Exception):
    """A file is not on this machine and can't be fetched."""


class NotOnHub(DownloadError):
    """The hub answered, and has no such file to give."""


def fetch(model: str, file: str) -> Path:
    """The path of a model's file, which is downloaded if it is not on this machine. Raises DownloadError."""
    return cached(model, file) or _download(model, file)


def cached(model: str, file: str) -> Path | None:
    """The path of a model's file if it is on this machine already."""
    # The hub's documented cache layout. Its own look-up imports an HTTP client, which a warm start can't afford.
    folder = Path(constants.HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
    paths = folder.glob(f"snapshots/{REVISIONS.get(model, '*')}/{file}")
    return max((path for path in paths if path.exists()), key=os.path.getmtime, default=None)


def _download(model: str, file: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # hf_hub_download retries a dead network for minutes, so one short probe goes first.
        # The thread bounds the name look-up too, which no HTTP timeout does.
        url = hf_hub_url(model, file, revision=REVISIONS.get(model))
        in_thread(lambda: get_hf_file_metadata(url, timeout=PROBE_SECONDS)).result(PROBE_SECONDS)
        return Path(hf_hub_download(model, file, revision=REVISIONS.get(model)))
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the hub answered {status}" if status else type(error).__name__
        if status in (401, 403, 404):
            raise NotOnHub(f"{model} can't be downloaded ({cause} for {file})") from error
        raise DownloadError(f"{model} can't be downloaded ({cause}; {ADVICE})") from error
