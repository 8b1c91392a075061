"""Train a network on the 3-bit flip-flop task, prove all its fixed points, and draw them.

Each of three inputs sends rare pulses of +1 or -1, and each output must hold the last pulse of its
input. Run `python examples/flipflop.py [PICTURE]`; it needs torch.
"""

import sys

import torch

import rootfence as rf

BITS, NEURONS = 3, 24


def trials(count: int, steps: int, rate: float) -> tuple[torch.Tensor, torch.Tensor]:
    """Pulses and the outputs that they call for, each as (trial, time, bit)."""
    signs = torch.randint(2, (count, steps, BITS)) * 2.0 - 1
    sent = torch.rand(count, steps, BITS) < rate
    sent[:, 0] = True
    latest = (sent * torch.arange(steps)[:, None]).cummax(dim=1).values
    return signs * sent, signs.gather(1, latest)


def train(neurons: int) -> torch.nn.RNN:
    rnn, readout = torch.nn.RNN(BITS, neurons, batch_first=True), torch.nn.Linear(neurons, BITS)
    parameters = [*rnn.parameters(), *readout.parameters()]
    optimiser = torch.optim.AdamW(parameters, lr=0.01, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 1500)
    for _ in range(schedule.T_max):
        pulses, wanted = trials(64, 50, 0.08)
        loss = torch.nn.functional.mse_loss(readout(rnn(pulses)[0]), wanted)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
    print(f"Trained to a mean squared error of {loss.item():.4f}")
    return rnn


def main(picture: str = "flipflop.png") -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rnn = train(NEURONS)

    result = rf.solve(rf.load(rnn))
    print(result)

    states, _ = rnn(trials(1, 1200, 0.02)[0])
    result.plot(dimensions=3, trajectories=states[:, 5:]).savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
