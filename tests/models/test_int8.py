import os
import subprocess
import sys

import pytest


@pytest.fixture
def int8(models):
    from voxmill.models.networks import int8

    if not int8.has_fast_int8():
        pytest.skip("This processor has no integer kernels.")
    return int8


@pytest.fixture
def linear(models):
    import torch

    torch.manual_seed(0)
    return torch.nn.Linear(256, 96).requires_grad_(False)


def test_an_outlier_costs_neither_its_frame_nor_other_frames_their_precision(int8, linear):
    import torch

    x = torch.randn(2, 20, 256)
    x[0, :, 7], linear.weight[:, 7], x[1, 0] = 60, 0, 1e4 * x[1, 0]
    expected, step = linear(x), 60 / 127
    errors = (int8.Int8Linear(linear)(x) - expected).norm(dim=-1)
    unrotated = (linear((x[0] / step).round() * step) - expected[0]).norm(dim=-1)
    assert errors[0].mean() < unrotated.mean() / 2
    assert (errors[1] < 0.025 * expected[1].norm(dim=-1)).all()


def test_zeros_give_the_bias_and_what_is_no_number_stays_so(int8, linear):
    import torch

    x = torch.zeros(3, 256)
    x[1, 5], x[2, 5] = torch.nan, torch.inf
    y = int8.Int8Linear(linear)(x)
    torch.testing.assert_close(y[0], linear.bias)
    assert not y[1:].isfinite().any()


_LARGEST_PRODUCTS = """
import torch
from voxmill.models.networks import int8

row = int8._rotation().sum(1).repeat(40)  # Every value of its rotation is the largest.
linear = torch.nn.Linear(1280, 128, bias=False).requires_grad_(False)
linear.weight[:] = row
x = row.repeat(200, 1)
torch.testing.assert_close(int8.Int8Linear(linear)(x), linear(x), rtol=1e-4, atol=0)
"""


def test_the_largest_products_do_not_saturate_without_vnni(int8):
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", _LARGEST_PRODUCTS], env=environment, check=True)
