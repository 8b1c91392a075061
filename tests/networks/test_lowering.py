import numpy as np
import pytest

from network_samples import MODELS, newton_states, node_values
from rootfence.system.builder import FormBuilder


@pytest.mark.parametrize("name", MODELS)
def test_fixed_points_solve_the_lifted_form(name):
    model = MODELS[name]
    form, states = model.lift().form, newton_states(model)
    assert states
    assert len(form.equations) == form.unknowns
    assert np.isinf(form.required).all()
    for state in states:
        values = node_values(form, model.unknowns_of(state))
        assert (form.bounds[:, 0] - 1e-9 <= values).all()
        assert (values <= form.bounds[:, 1] + 1e-9).all()
        point = state[: len(model.variables)]
        np.testing.assert_allclose(values[form.outputs], point, atol=1e-9)
        np.testing.assert_allclose(model.states_of(point), state, atol=1e-8)


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_is_treated_row_by_row(name):
    model = MODELS[name]
    states = np.random.default_rng(0).normal(size=(5, len(model.state_variables)))
    for method in (model.update, model.step, model.unknowns_of):
        np.testing.assert_allclose(method(states), [method(state) for state in states], atol=1e-12)


@pytest.mark.parametrize("name", MODELS)
def test_a_record_gives_the_same_form(name):
    model = MODELS[name]
    again = type(model).from_record(model.record())
    assert again.equation == model.equation
    np.testing.assert_equal(tuple(again.lift().form), tuple(model.lift().form))


@pytest.mark.parametrize("name", [name for name in MODELS if "cycles" not in name])
def test_the_nodes_of_the_update_are_the_update(name):
    model = MODELS[name]
    state = np.random.default_rng(0).normal(size=len(model.state_variables))
    builder = FormBuilder(len(state))
    form = builder.finish(model.add_update(builder, builder.unknowns))
    np.testing.assert_allclose(node_values(form, state)[form.outputs], model.update(state))
    lower, upper = model.state_bounds()
    for fixed in newton_states(model, 5):
        np.testing.assert_allclose(np.clip(fixed, lower, upper), fixed, atol=1e-9)
