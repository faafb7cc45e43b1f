"""Tries the encoder and the store, and reads the services' settings. No service is called, and no tool imported."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from skill_md.authoring.doctor.trial import Trial, failed, fits_a_header
from skill_md.config import Config, Service, StoreConfig, expanded
from skill_md.errors import ProjectError, StoreDown
from skill_md.store.database import Database
from skill_md.store.probe import PROBE_BYTES_AFTER_FAILURE, write_and_delete
from skill_md.store.vault import KEY_VARIABLE, Vault
from skill_md.understanding.routing.encoder import EncoderError, load_encoder


def local_trials(root: Path, config: Config) -> Iterator[Trial]:
    yield _try_encoder(root, config.routing.encoder)
    yield _try_store(root, config.store)
    for name, service in config.services.items():
        part = f"services.{name}"
        faults = [*_service_faults(part, service)]
        yield from faults or [Trial(part, "ok", "service")]


def _try_encoder(root: Path, name: str) -> Trial:
    try:
        encoder = load_encoder(name, root)  # which also encodes a text
    except EncoderError as error:
        return failed("encoder", "no_model", "routing.encoder", error)
    return Trial("encoder", "ok", "encoder", {"name": name}) if encoder else Trial("encoder", "skipped", "no_encoder")


def _try_store(root: Path, config: StoreConfig) -> Trial:
    try:
        Vault(None, is_shared=False)
    except ProjectError as error:
        return failed("store", "setting", KEY_VARIABLE, error)
    try:
        with closing(Database(root, config)) as database:
            database.run_sync(partial(write_and_delete, size=PROBE_BYTES_AFTER_FAILURE), briefly=True)
    except ProjectError as error:
        return failed("store", "setting", "store.url", error)
    except StoreDown as error:
        return failed("store", "store_down", "store.url", error)
    return Trial("store", "ok", "store" if database.file or database.is_postgres else "memory")


def _service_faults(part: str, service: Service) -> Iterator[Trial]:
    texts = {"base_url": service.base_url} | {f"headers.{name}": text for name, text in service.headers.items()}
    for key, text in texts.items():
        try:
            value = expanded(text)
        except ProjectError as error:
            yield failed(part, "variable", f"{part}.{key}", error)
            continue
        if key == "base_url" and not _is_address(value):
            yield failed(part, "bad_address", f"{part}.{key}")
        elif key != "base_url" and not fits_a_header(value):
            yield failed(part, "bad_header", f"{part}.{key}")


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and " " not in url.netloc and url.port != 0
    except ValueError:
        return False
