import sys
import zipfile

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.io import savemat
from scipy.sparse import csc_array

from network_samples import MODELS
from rootfence.errors import InputError
from rootfence.formats import archives, reading
from rootfence.formats.load import load
from rootfence.formats.npz import save_network
from rootfence.networks.gated import GRU
from rootfence.networks.network import Network

W, B = np.array([[0.5, -1.0], [2.0, 0.25]]), np.array([0.1, -0.2])
WRITERS = {
    ".npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    ".mat": lambda path, arrays: savemat(path, arrays, do_compression=True),
    ".safetensors": lambda path, arrays: save_file(arrays, path),
    ".npy": lambda path, arrays: np.save(path, arrays["W"]),
}


def saved(folder, suffix=".npz", **arrays):
    WRITERS[suffix](folder / f"net{suffix}", arrays)
    return folder / f"net{suffix}"


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_named_arrays(tmp_path, suffix):
    arrays = {"W": W, "b": B, "W_in": W[:, :1], "activation": "sigmoid", "beta": 2.0}
    path = saved(tmp_path, suffix, **arrays, loss=np.ones(9), W_out=B)
    np.testing.assert_equal(load(path).record(), Network(**arrays).record())
    changed = load(path, activation="relu", bias="1,2", input=3.0)
    assert (changed.activation, changed.offset().mid.tolist()) == ("relu", [2.5, 8])


@pytest.mark.parametrize("name", ["arctan-current", "diagonal", "second-bias"])
def test_a_saved_network_loads_as_itself(tmp_path, name):
    save_network(MODELS[name], tmp_path / "net.npz")
    np.testing.assert_equal(load(tmp_path / "net.npz").record(), MODELS[name].record())


def test_another_time_drops_the_stored_leak(tmp_path):
    assert not load(saved(tmp_path, W=W, leak=0.5), time="continuous").leaky


def test_matlab_structs_sparse_matrices_and_columns(tmp_path):
    network = load(saved(tmp_path, ".mat", net={"W": csc_array(W), "b": B[:, None]}))
    np.testing.assert_equal((network.W, network.b), (W, B))


def test_a_matrix_file_with_a_bias_file(tmp_path):
    np.savetxt(tmp_path / "w.txt", W)
    np.savetxt(tmp_path / "b.txt", B)
    network = load(tmp_path / "w.txt", bias=tmp_path / "b.txt")
    np.testing.assert_equal((network.W, network.b), (W, B))


def test_a_matrix_under_another_name(tmp_path):
    np.testing.assert_equal(load(saved(tmp_path, arr_0=W)).W, W)
    path = saved(tmp_path, J=W, K=2 * W, b=B)
    with pytest.raises(InputError, match="give its key: 'J', 'K'"):
        load(path)
    np.testing.assert_equal(load(path, key="K").record(), Network(2 * W, B).record())


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_several_state_dicts_take_a_key_and_need_no_torch(tmp_path, suffix, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    arrays = {"net.enc.weight_hh_l0": np.ones((6, 2), "f2"), "net.dec.weight_hh": W}
    path = saved(tmp_path, suffix, **arrays)
    with pytest.raises(InputError, match=r"several networks.*'net.dec', 'net.enc'"):
        load(path)
    with pytest.raises(InputError, match="nothing has the key 'de'"):
        load(path, key="de")
    assert isinstance(load(path, key="net.enc"), GRU)
    assert load(path, key="dec").equation.startswith("h = tanh(W h)")
    with pytest.raises(InputError, match="activation option does not apply to GRU"):
        load(path, key="enc", activation="relu")


def test_a_home_made_cell_does_not_lose_its_bias():
    with pytest.raises(InputError, match="no 'bias'"):
        load({"cell": {"weight_hh": W, "bias": B}})


def test_a_torch_file_without_torch_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    (tmp_path / "net.pt").write_bytes(b"PK")
    with pytest.raises(InputError, match="pip install torch"):
        load(tmp_path / "net.pt")


@pytest.mark.parametrize(
    ("name", "meant"),
    [("bias", "b"), ("B", "b"), ("Win", "W_in"), ("activaton", "activation"), ("btea", "beta")],
)
def test_a_misspelt_entry_is_not_ignored(tmp_path, name, meant):
    with pytest.raises(InputError, match=f"'{name}': rename it '{meant}'"):
        load(saved(tmp_path, W=W, **{name: B}))


@pytest.mark.parametrize("suffix", WRITERS)
def test_missing_and_truncated_files(tmp_path, suffix):
    with pytest.raises(InputError, match="no such file"):
        load(tmp_path / f"net{suffix}")
    path = saved(tmp_path, suffix, W=W)
    whole = path.read_bytes()
    for length in range(len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"^[^\n]*net[^\n]*$"):
            load(path)


def test_objects_are_never_unpickled(tmp_path):
    class Noisy:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    assert load(saved(tmp_path, W=W, notes=np.array(Noisy()))).size == 2
    for suffix in (".npz", ".npy"):
        with pytest.raises(InputError, match="objects"):
            load(saved(tmp_path, suffix, W=np.array(Noisy())))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_the_limit_is_on_the_unpacked_size(tmp_path, suffix, monkeypatch):
    path = saved(tmp_path, suffix, W=np.zeros((400, 400)))
    assert path.stat().st_size < 2**20
    monkeypatch.setattr(
        archives, "check_bytes", lambda size, what: reading.check_bytes(size, 2**20, what)
    )
    with pytest.raises(InputError, match=r"unpacked.*limit"):
        load(path)


def test_a_header_that_overstates_the_size(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "net.npz", "w") as archive,
        archive.open("W.npy", "w") as member,
    ):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "net.npz")


def test_a_system_takes_no_network_options(tmp_path):
    path = tmp_path / "line.bch"
    path.write_text("Variables x; Constraints x = 1; end")
    assert load(path).variables == ("x",)
    with pytest.raises(InputError, match="for networks: beta"):
        load(path, beta=2.0)
