import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from skill_md.support import hub
from skill_md.understanding.routing.encoder import ENGLISH, MULTILINGUAL, WEIGHTS, EncoderError, load_encoder


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return load_encoder("english", tmp_path_factory.getbasetemp())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    shutil.copy(hub.fetch(ENGLISH, "tokenizer.json"), tmp_path / "model")
    shutil.copy(hub.fetch(ENGLISH, WEIGHTS[0]), tmp_path / "model/model.onnx")
    return tmp_path / "model"


def test_none_is_no_encoder(tmp_path):
    assert load_encoder("none", tmp_path) is None


def test_paraphrases_are_nearer_than_strangers(english):
    bike, bicycle, soup = english.encode(["my bike is broken", "the bicycle needs a repair", "a bowl of soup"])
    assert np.linalg.norm(bike) == pytest.approx(1, abs=1e-5)
    assert bike @ bicycle > bike @ soup + 0.3


def test_a_vector_does_not_depend_on_its_batch(english):
    texts = [f"{'very ' * count}long" for count in range(20)]
    assert np.array_equal(english.encode(texts)[3], english.encode(texts[3:4])[0])


def test_empty_and_endless_texts_have_vectors(english):
    assert np.isfinite(english.encode(["", "word " * 2000])).all()


@pytest.mark.parametrize(
    ("text", "share"), [("café au lait", 1), ("还书", 0), ("续借 harry potter", 0.5), ("книга", 0)]
)
def test_legibility_is_the_share_in_a_script_that_the_model_reads(english, text, share):
    assert english.legibility(text) == share


def test_a_folder_is_found_from_the_project(english, folder):
    assert np.array_equal(load_encoder("model", folder.parent).encode(["hi"]), english.encode(["hi"]))


def test_a_model_may_ask_for_its_first_token(english, folder):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert 0 < load_encoder("model", folder.parent).encode(["a red hat"])[0] @ english.encode(["a red hat"])[0] < 0.95


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_one_line(folder, file):
    (folder / file).write_text("not\nthis")
    with pytest.raises(EncoderError, match=r"\A.*can't be run.*\Z"):
        load_encoder("model", folder.parent)
    (folder / file).unlink()
    with pytest.raises(EncoderError, match=f"model has no {file}"):
        load_encoder("model", folder.parent)


@pytest.mark.parametrize("setting", ["englsh", "./no/such/folder", ""])
def test_a_setting_that_names_nothing_is_quoted(tmp_path, setting):
    with pytest.raises(EncoderError, match=setting or "''"):
        load_encoder(setting, tmp_path)


def test_a_hub_model_may_have_only_full_weights(folder, monkeypatch):
    def fetch(model, file):
        if file not in ("tokenizer.json", "onnx/model.onnx"):
            raise hub.NotOnHub(file)
        return folder / file.removeprefix("onnx/")

    monkeypatch.setattr(hub, "fetch", fetch)
    assert load_encoder("acme/tiny", folder).encode(["hi"]).shape == (1, 384)


def test_an_unreachable_hub_is_tried_once(tmp_path, monkeypatch):
    asked = []

    def fetch(model, file):
        asked.append(file)
        raise hub.DownloadError("no network")

    monkeypatch.setattr(hub, "fetch", fetch)
    with pytest.raises(EncoderError, match="no network"):
        load_encoder("acme/tiny", tmp_path)
    assert len(asked) == 1


def test_bert_in_numpy_agrees_with_the_same_model_in_onnx(english, folder):
    (folder / "model.onnx").unlink()
    for file in ("model.safetensors", "config.json"):
        (folder / file).symlink_to(hub.fetch("sentence-transformers/all-MiniLM-L6-v2", file))
    texts = ["my bike is broken", "a bowl of soup, please, and some bread"]
    bert = load_encoder("model", folder.parent)
    assert ((bert.encode(texts) * english.encode(texts)).sum(axis=1) > 0.97).all()
    assert bert.identity != english.identity


def test_multilingual_names_its_extra_before_it_downloads(tmp_path, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    monkeypatch.setattr(hub, "fetch", None)
    with pytest.raises(EncoderError, match=r"\.\[multilingual\]"):
        load_encoder("multilingual", tmp_path)


def test_the_built_in_models_are_pinned():
    assert {ENGLISH, MULTILINGUAL} <= hub.REVISIONS.keys()


def test_onnxruntime_leaves_no_telemetry(folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    code = "import sys; from skill_md.understanding.routing.networks import onnx_session; onnx_session(sys.argv[1])"
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "PYTHONPYCACHEPREFIX") if name in os.environ}
    subprocess.run([sys.executable, "-c", code, folder / "model.onnx"], env=env | {"HOME": str(home)}, check=True)
    assert [*home.iterdir()] == []
