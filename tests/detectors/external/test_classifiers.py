import json
import sys
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import timm
import torch
from PIL import Image
from torchvision.transforms.functional import normalize, to_tensor

import evenface
from detectors.errors import DetectorError
from detectors.external.runtimes import choose_onnx_device, load_onnx
from detectors.faces.face import Frame, five_point_crop, square_crop
from detectors.running.scorer import score_video
from detectors.system.downloads import download_hub_model
from detectors.system.onnx_runtime import onnxruntime
from detectors.video.decode import probe, read_frames
from tests.support.clips import encode, portrait
from tests.support.contract import assert_keeps_the_contract
from tests.support.workspaces import declared, recipes

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

MEAN, STD = [0.3, 0.5, 0.7], [0.2, 0.3, 0.4]
INPUT = f"size = 32\nmean = {MEAN}\nstd = {STD}\n"
TIMM = 'kind = "timm"\nmodel = "test_resnet"\nweights = "model.pt"\n'
NOT_ONNX = 'kind = "onnx"\nweights = "model.pt"\n'
EXAMPLE = (torch.zeros(1, 3, 32, 32),)
CROPS = [portrait(seed)[40:72, 50:82] for seed in range(3)]
IMAGES = torch.stack([normalize(to_tensor(crop.copy()), MEAN, STD) for crop in CROPS])


def network(classes=2):
    torch.manual_seed(0)
    model = timm.create_model("test_resnet", num_classes=classes).eval()
    torch.nn.init.constant_(model.fc.bias, 2.0)  # So that its logits cannot pass for probabilities.
    return model


def as_timm(folder, classes=2):
    model = network(classes)
    torch.save(
        {"state_dict": {f"module.{k}": v for k, v in model.state_dict().items()}},
        folder / "model.pt",
    )
    return TIMM, model


def as_export(folder):
    torch.export.save(torch.export.export(model := network(), EXAMPLE), folder / "model.pt2")
    return 'kind = "torch_export"\nweights = "model.pt2"\noutputs = "logits"\n', model


def as_onnx(folder):
    torch.onnx.export(model := network(), EXAMPLE, folder / "model.onnx", dynamo=False)
    return 'kind = "onnx"\nweights = "model.onnx"\noutputs = "logits"\n', model


def small_resnet(kind):
    import transformers

    sizes = {"embedding_size": 8, "hidden_sizes": [8], "depths": [1]}
    torch.manual_seed(0)
    return getattr(transformers, kind)(transformers.ResNetConfig(**sizes)).eval()


def as_hugging_face(folder):
    model = small_resnet("ResNetForImageClassification")
    model.save_pretrained(folder / "model")
    return 'kind = "huggingface"\nweights = "model"\n', lambda images: model(images).logits


@pytest.mark.parametrize(
    "save",
    [
        as_timm,
        as_onnx,
        *(pytest.param(f, marks=pytest.mark.slow) for f in (as_export, as_hugging_face)),
    ],
)
def test_each_runtime_gives_its_models_own_answer_and_keeps_the_contract(tmp_path, save):
    table, model = save(tmp_path)
    detector = declared(tmp_path, table + INPUT + "fake_output = 1")
    assert detector.predict(CROPS) == pytest.approx(
        model(IMAGES).softmax(1)[:, 1].tolist(), abs=1e-5
    )
    assert_keeps_the_contract(detector, encode(tmp_path / "a.mp4", [portrait()]), tmp_path)


def test_one_logit_of_real_in_bgr(tmp_path):
    table, model = as_timm(tmp_path, classes=1)
    detector = declared(tmp_path, table + INPUT + 'real_output = 0\nchannels = "bgr"')
    reversed_crops = [np.ascontiguousarray(crop[..., ::-1]) for crop in CROPS]
    assert detector.predict(reversed_crops) == pytest.approx(
        (1 - model(IMAGES).sigmoid()[:, 0]).tolist(), abs=1e-5
    )


@pytest.mark.parametrize(
    ("settings", "crops"),
    [
        ("", 1),
        ('faces = "all"', 2),
        ('crop = "aligned"\nfaces = "all"', 2),
        ('crop = "frame"\nfaces = "all"', 1),
        ("crop_scale = 9", 1),
    ],
)
def test_the_crop_is_as_declared(tmp_path, settings, crops):
    detector = declared(tmp_path, as_timm(tmp_path)[0] + INPUT + f"fake_output = 0\n{settings}")
    found = detector.crops(Frame(0, np.hstack([portrait(0), portrait(1)])))
    assert [crop.shape for crop in found] == [(32, 32, 3)] * crops


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TIMM + INPUT + "fake_output = 2", "it has 2 outputs"),
        (TIMM + INPUT + 'fake_output = 1\noutputs = "probabilities"', "not probabilities"),
        (
            TIMM.replace("test_resnet", "resnet18") + INPUT + "fake_output = 1",
            r"model\.pt is not a resnet18",
        ),
        (
            TIMM.replace("test_resnet", "resnut") + INPUT + "fake_output = 1",
            "needs its timm architecture",
        ),
        (TIMM + INPUT, "say which output means fake"),
        (TIMM + "size = 32\nfake_output = 1", r"detectors\.mine\.mean is missing"),
        (NOT_ONNX + INPUT + "fake_output = 1", "say whether the file gives"),
        (NOT_ONNX + INPUT + 'fake_output = 1\noutputs = "logits"', "does not run as"),
    ],
)
def test_a_wrong_declaration_is_refused_before_any_video(tmp_path, table, message):
    as_timm(tmp_path)
    with pytest.raises((DetectorError, evenface.InputError), match=message):
        declared(tmp_path, table)


def test_a_missing_runtime_prints_its_install_command(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/config.json").write_text('{"id2label": {"0": "real", "1": "fake"}}')
    (tmp_path / "model/model.safetensors").touch()
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(DetectorError, match=r'pip install "transformers>='):
        declared(tmp_path, 'kind = "huggingface"\nweights = "model"\n' + INPUT + "fake_output = 1")


@pytest.mark.slow
def test_a_backbone_without_a_trained_head_is_refused(tmp_path):
    small_resnet("ResNetModel").save_pretrained(tmp_path / "model")
    with pytest.raises(DetectorError, match="would be random"):
        declared(tmp_path, 'kind = "huggingface"\nweights = "model"\n' + INPUT + "fake_output = 1")


@pytest.mark.slow
def test_a_timm_model_from_the_hub(tmp_path):
    name = "timm/resnet18.a1_in1k"
    try:
        expected = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()(IMAGES).softmax(1)
    except OSError as error:
        pytest.skip(f"the Hugging Face Hub cannot be reached: {error}")
    top = int(expected[0].argmax())
    detector = declared(tmp_path, f'kind = "timm"\nmodel = "{name}"\n{INPUT}fake_output = {top}')
    assert detector.predict(CROPS) == pytest.approx(expected[:, top].tolist(), abs=1e-5)


@pytest.mark.parametrize("location", ["model.onnx_data", "model.onnx.data", None])
def test_every_file_that_an_onnx_model_names_is_part_of_the_key(tmp_path, location):
    """Without a location, each tensor has a file of its own."""
    table = as_onnx(tmp_path)[0] + INPUT + "fake_output = 1"
    onnx.save_model(
        onnx.load(tmp_path / "model.onnx"),
        tmp_path / "model.onnx",
        save_as_external_data=True,
        all_tensors_to_one_file=location is not None,
        location=location,
    )
    files, recipe = set(tmp_path.iterdir()), recipes(tmp_path, table)["mine"]
    assert sorted(recipe.weights) == sorted(files)
    key, retrained = recipe.key, recipe.weights[-1]
    retrained.write_bytes(retrained.read_bytes()[::-1])
    assert recipes(tmp_path, table)["mine"].key != key
    retrained.unlink()
    with pytest.raises(DetectorError, match="which is missing"):
        recipes(tmp_path, table)


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("listed", [False, True])
def test_onnx_asks_for_full_precision_and_says_if_it_gets_no_gpu(
    tmp_path, monkeypatch, caplog, listed
):
    """A runtime can list CUDA and still fail to load it."""
    as_onnx(tmp_path)
    asked, session = [], onnxruntime.InferenceSession
    offered = ["CUDAExecutionProvider"] if listed else []
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda path, providers: asked.extend(providers) or session(path, providers=providers[-1:]),
    )
    load_onnx(path := tmp_path / "model.onnx", choose_onnx_device(path, torch.device("cuda")))
    assert "model.onnx runs on the CPU" in caplog.text
    assert (("CUDAExecutionProvider", {"use_tf32": "0"}) in asked) == listed


@pytest.mark.parametrize(
    ("labels", "stated", "expected"),
    [
        (["Fake", "Real"], "", {"fake_output": 0}),
        (["Realism", "Deepfake"], "", {"fake_output": 1}),
        (["not-fake", "AI_generated image"], "", {"fake_output": 1}),
        (["Artificial", "Deepfake", "Real"], "", {"real_output": 2}),
        (["LABEL_0", "LABEL_1"], "fake_output = 1", {"fake_output": 1}),
        (["LABEL_0", "LABEL_1"], "", "do not say which output is real"),
        (["Fake", "Real", "Cartoon"], "", "do not say which output is real"),
        (["Fake", "Real"], "fake_output = 1", "contradicts the model's own labels"),
        (["Fake", "Real"], "real_output = 0", "contradicts the model's own labels"),
        (["Fake", "Other"], "fake_output = 1", "contradicts the model's own labels"),
    ],
)
def test_a_models_labels_say_which_output_is_fake(tmp_path, labels, stated, expected):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/config.json").write_text(json.dumps({"id2label": dict(enumerate(labels))}))
    table = f'kind = "huggingface"\nweights = "model"\n{stated}'
    if isinstance(expected, str):
        with pytest.raises(DetectorError, match=expected):
            recipes(tmp_path, table)
    else:
        assert expected.items() <= recipes(tmp_path, table)["mine"].settings.items()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("processor", "settings"),
    [
        ("ConvNextImageProcessor", {"size": {"shortest_edge": 40}, "image_mean": MEAN}),
        ("MobileViTImageProcessor", {}),  # It reverses the channels, and does not normalise.
    ],
)
def test_a_model_by_name_scores_as_its_own_pipeline_and_its_revision_is_recorded(
    tmp_path, monkeypatch, processor, settings
):
    import huggingface_hub
    import transformers

    model = small_resnet("ResNetForImageClassification")
    model.config.id2label = {0: "Fake", 1: "Real"}
    model.save_pretrained(snapshot := tmp_path / "0123abc")
    getattr(transformers, processor)(**settings).save_pretrained(snapshot)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *a, **k: snapshot)
    (tmp_path / "real").mkdir()
    Image.fromarray(portrait()).save(picture := tmp_path / "real/a.png")

    detector = declared(tmp_path, 'kind = "org/model"')
    (face,) = Frame(0, portrait()).faces(detector._finder)
    crop = Image.fromarray(square_crop(portrait(), face, scale=1.3, size=None))
    answers = transformers.pipeline("image-classification", str(snapshot), device="cpu")(crop)
    expected = next(each["score"] for each in answers if each["label"] == "Fake")
    scores = evenface.score(picture, "org/model", measure=False).assign(label="real")
    assert scores["score"][0] == pytest.approx(expected, abs=1e-6)
    evenface.audit(scores, out=tmp_path / "run", report=False)
    facts = evenface.load_run(tmp_path / "run").record.provenance.detectors["org/model"]
    assert facts.revision == "0123abc"


def test_the_template_crop_puts_the_landmarks_on_gends_points():
    # GenD's points at 260 px with a margin of 1.3, by its own arithmetic: (260 p + 39) / 1.3.
    wanted = np.array([(98, 122), (162, 122), (130, 158), (104, 194), (156, 194)])
    turned = (wanted @ np.array([1, 1j])) * 0.8 * np.exp(0.3j) + (120 + 10j)
    landmarks = np.stack([turned.real, turned.imag], axis=1)
    pixels = np.zeros((300, 400, 3), np.uint8)
    for x, y in landmarks.round().astype(int):
        pixels[y - 2 : y + 3, x - 2 : x + 3] = 255
    crop = five_point_crop(pixels, SimpleNamespace(landmarks=landmarks), scale=1.3, size=260)
    assert [crop[y, x, 0] for x, y in wanted] == [255] * 5
    assert (crop > 0).mean() < 0.005


def test_a_frame_can_score_as_its_highest_face(tmp_path):
    frames = [
        np.hstack([portrait(0), portrait(1, "dark")]),
        np.hstack([portrait(2), 0 * portrait()]),
    ]
    video = probe(encode(tmp_path / "a.mp4", frames))
    detector = declared(tmp_path, as_timm(tmp_path)[0] + INPUT + 'fake_output = 1\nfaces = "max"')
    first, second = (
        detector.predict(detector.crops(Frame(*frame)))
        for frame in read_frames(video, lambda n: True)
    )
    assert (len(first), len(second), first[0] != first[1]) == (2, 1, True)
    outcome = score_video(video.path, {"mine": detector})["mine"]
    assert outcome.score == pytest.approx((first.max() + second[0]) / 2, abs=1e-7)


class WithFeatures(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.model = network()

    def forward(self, images):
        return images.mean(dim=(2, 3))[:, :2], self.model(images)


def test_of_several_onnx_outputs_one_must_be_named(tmp_path):
    model, names = WithFeatures().eval(), ["features", "logits"]
    torch.onnx.export(model, EXAMPLE, tmp_path / "m.onnx", output_names=names, dynamo=False)
    table = f'kind = "onnx"\nweights = "m.onnx"\noutputs = "logits"\n{INPUT}fake_output = 1\n'
    for stated in ("", 'output = "score"'):  # Without loading it, so stored scores are not used.
        with pytest.raises(DetectorError, match="It has: features, logits"):
            recipes(tmp_path, table + stated)
    assert declared(tmp_path, table + 'output = "logits"').predict(CROPS) == pytest.approx(
        model(IMAGES)[1].softmax(1)[:, 1].tolist(), abs=1e-5
    )


@pytest.mark.slow
def test_a_multi_label_model_scores_as_its_own_pipeline(tmp_path):
    import transformers

    model = small_resnet("ResNetForImageClassification")
    model.config.id2label = {0: "Real", 1: "Fake"}
    folder = tmp_path / "model"
    table = 'kind = "huggingface"\nweights = "model"\n'
    model.config.problem_type = "multi_label_classification"
    model.save_pretrained(folder)
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    pipeline = transformers.pipeline("image-classification", str(folder), device="cpu")
    answers = {each["label"]: each["score"] for each in pipeline(Image.fromarray(CROPS[0]))}
    assert abs(sum(answers.values()) - 1) > 0.01, "a softmax would give the same"
    assert declared(tmp_path, table).predict(CROPS[:1]) == pytest.approx(
        [answers["Fake"]], abs=1e-6
    )

    model.extra_head = torch.nn.Linear(2, 2)
    model.save_pretrained(folder)
    with pytest.raises(DetectorError, match="would not use, such as extra_head"):
        declared(tmp_path, table)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", {"auto_map": {"AutoModelForImageClassification": "own.Net"}}, "own code"),
        ("config.json", {"custom_pipelines": {"deepfake": {}}}, "own code"),
        ("preprocessor_config.json", {"auto_map": {"AutoImageProcessor": "own.P"}}, "own code"),
        ("config.json", {"problem_type": "regression"}, "regression model"),
    ],
)
def test_a_model_that_cannot_be_run_as_its_maker_does_is_refused(tmp_path, file, content, message):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / file).write_text(json.dumps(content))
    with pytest.raises(DetectorError, match=message):
        recipes(tmp_path, 'kind = "huggingface"\nweights = "model"\nfake_output = 0')


def test_a_download_leaves_out_a_trainers_checkpoints(tmp_path, monkeypatch):
    from huggingface_hub.utils import filter_repo_objects

    def download(repository, revision, **patterns):
        names = "config.json", "model.safetensors", "checkpoint-500/model.safetensors", "run/a.json"
        for name in filter_repo_objects(names, **patterns):
            (tmp_path / name.replace("/", "-")).touch()
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert {path.name for path in download_hub_model("org/model").iterdir()} == {
        "config.json",
        "model.safetensors",
    }
