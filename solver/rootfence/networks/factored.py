"""Lower a network with weights `U V' + diag(d)` to a few unknowns, however many neurons it has."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.activations import Activation
from rootfence.networks.dense import current_state, rate_states
from rootfence.networks.wiring import MINUS_ONE, Signal, Term, each, rows, scaled
from rootfence.system.builder import FormBuilder

if TYPE_CHECKING:
    from rootfence.networks.network import Network


class Loop(NamedTuple):
    """The equations `a = atom(t)`, `t = spread m + feedback a + offset` and `m = gather a`.

    The unknowns are m, and then the t of each neuron whose feedback is too strong to solve for a.
    """

    sigma: Activation
    spread: Ball
    gather: Ball
    feedback: Ball
    offset: Ball

    @property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(~self.sigma.tames(self.feedback))

    @property
    def unknowns(self) -> int:
        return len(self.gather.mid) + len(self.kept)

    def add_neurons(
        self, builder: FormBuilder, block: np.ndarray, fed: list[Term]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nodes a, and the nodes `t - feedback a`."""
        kept, rank = self.kept, len(self.gather.mid)
        drives = rows(builder, [Term(block[:rank], self.spread), *fed], self.offset)
        arguments = drives.copy()
        arguments[kept] = block[rank:]
        least, greatest = (np.array(end) for end in self.feedback.bounds())
        least[kept] = greatest[kept] = 0.0
        atoms = builder.atoms(self.sigma.kind, arguments, parameter=(least, greatest))
        balance = [each(drives[kept]), each(atoms[kept], self.feedback[kept])]
        builder.equate(rows(builder, [*balance, each(block[rank:], MINUS_ONE)]))
        return atoms, drives

    def add_arguments(
        self, builder: FormBuilder, block: np.ndarray, atoms: np.ndarray, drives: np.ndarray
    ) -> np.ndarray:
        """The nodes t."""
        arguments, kept = drives.copy(), self.kept
        implicit = np.setdiff1d(np.flatnonzero(self.feedback.magnitude()), kept)
        terms = [each(drives[implicit]), each(atoms[implicit], self.feedback[implicit])]
        arguments[implicit] = rows(builder, terms)
        arguments[kept] = block[len(self.gather.mid) :]
        return arguments

    def close(self, builder: FormBuilder, block: np.ndarray, atoms: np.ndarray) -> None:
        """Add `m = gather a`."""
        terms = [each(block[: len(self.gather.mid)], MINUS_ONE), Term(atoms, self.gather)]
        builder.equate(rows(builder, terms))

    def bound(self, builder: FormBuilder, block: np.ndarray, fed: bool = False) -> None:
        """Add what follows from the atom's range. Being fed from below leaves t unbounded."""
        if not self.sigma.bounded:
            return
        rank, kept, rate = len(self.gather.mid), self.kept, Ball.around(*self.sigma.atom_range)
        latent = self.gather @ (Ball(np.zeros(len(self.offset.mid))) + rate)
        builder.bound(block[:rank], *latent.bounds())
        if not fed:
            arguments = self.spread[kept] @ latent + self.feedback[kept] * rate + self.offset[kept]
            builder.bound(block[rank:], *arguments.bounds())


def network_loop(network: "Network") -> Loop:
    assert network.U is not None and network.V is not None
    gain, height = network.gain(), network.sigma.height
    diagonal = np.zeros(network.size) if network.d is None else network.d
    spread, feedback = (scaled(scaled(Ball(part), gain), height) for part in (network.U, diagonal))
    return Loop(network.sigma, spread, Ball(network.V.T), feedback, scaled(network.offset(), gain))


def lower_factored(
    network: "Network",
    loop: Loop,
    builder: FormBuilder,
    blocks: np.ndarray,
    below: list[Signal] | None,
) -> list[Signal]:
    """The states of an orbit. One of several steps needs a network without a diagonal."""
    sigma, rates, currents = network.sigma, [], []
    for step, block in enumerate(blocks):
        fed = [below[step].through(scaled(Ball(network.W_in), network.gain()))] if below else []
        atoms, drives = loop.add_neurons(builder, block, fed)
        if network.form == "current":
            arguments = loop.add_arguments(builder, block, atoms, drives)
            currents.append(current_state(network, arguments))
            if network.d is not None:  # so that the reported currents lead back to m
                atoms = builder.atoms(sigma.kind, arguments)
        rates.append(Signal(atoms, sigma.atom_range, sigma.height))
    rates = rate_states(network, builder, rates)
    for block, rate in zip(blocks, rates, strict=True):
        loop.close(builder, block, rate.nodes)
        loop.bound(builder, block, fed=below is not None)
    return rates if network.form == "rate" else currents[-1:] + currents[:-1]
