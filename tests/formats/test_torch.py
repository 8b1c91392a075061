import numpy as np
import pytest

from rootfence.errors import InputError
from rootfence.formats.load import load

torch = pytest.importorskip("torch")
nn = torch.nn
INPUT = [0.3, -0.7]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same_update(model, module):
    state = np.random.default_rng(0).normal(size=len(model.state_variables))
    is_cell, has_memory = (
        isinstance(module, nn.RNNCellBase),
        isinstance(module, nn.LSTM | nn.LSTMCell),
    )
    parts = tuple(torch.tensor(state).reshape(1 + has_memory, -1, module.hidden_size))
    with torch.no_grad():
        after = module.double()(
            torch.tensor([INPUT], dtype=torch.float64), parts if has_memory else parts[0]
        )
    after = after if is_cell else after[1]
    expected = (torch.cat(after) if has_memory else after).reshape(-1)
    np.testing.assert_allclose(model.update(state), expected.numpy(), atol=1e-14)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {"num_layers": count}) for kind in ("RNN", "GRU", "LSTM") for count in (1, 3)),
        *((kind, {}) for kind in ("RNNCell", "GRUCell", "LSTMCell")),
        ("RNN", {"nonlinearity": "relu", "num_layers": 2}),
    ],
)
def test_the_update_is_the_forward_pass(kind, options, bias):
    module = getattr(nn, kind)(2, 3, bias=bias, **options)
    wrapped = nn.ModuleDict({"core": module, "readout": nn.Linear(3, 3)})
    assert_same_update(load(wrapped, input=INPUT), module)
    stored = load(module.state_dict(), activation=options.get("nonlinearity"))
    assert_same_update(stored.with_input(INPUT), module)


def test_a_parametrised_module_is_read_live_and_refused_stored():
    module = nn.utils.parametrizations.orthogonal(nn.RNN(2, 3).double(), "weight_hh_l0")
    assert_same_update(load(module, input=INPUT), module)
    with pytest.raises(InputError, match="pass the live module"):
        load(module.state_dict())


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_files_of_each_precision(tmp_path, dtype):
    from safetensors.torch import save_file

    module = nn.GRU(2, 3).to(getattr(torch, dtype))
    weights = {f"module.rnn.{name}": value for name, value in module.state_dict().items()}
    optimizer = torch.optim.SGD(module.parameters()).state_dict()
    torch.save({"epoch": 3, "model": weights, "optimizer": optimizer}, tmp_path / "net.pt")
    save_file(weights, tmp_path / "net.safetensors")
    for path in tmp_path.iterdir():
        assert_same_update(load(path, input=INPUT), module)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"bidirectional": True}, "bidirectional"), ({"proj_size": 2}, "proj_size")],
)
def test_other_layers_are_refused_by_name(options, cause):
    module = nn.LSTM(2, 3, **options)
    for source in (module, module.state_dict()):
        with pytest.raises(InputError, match=cause):
            load(source)


def test_a_linear_layer_chosen_by_key_brings_its_bias():
    module = nn.ModuleDict({"recurrent": nn.Linear(3, 3), "readout": nn.Linear(3, 1)})
    network = load(module, key="recurrent.weight")
    assert network.b.tolist() == module["recurrent"].bias.tolist()


def test_pickled_modules_and_truncated_files_are_refused(tmp_path):
    path = tmp_path / "net.pt"
    torch.save(nn.RNN(2, 3), path)
    with pytest.raises(InputError, match=r"state_dict\(\)"):
        load(path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="truncated"):
        load(path)
