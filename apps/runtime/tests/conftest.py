import gc

import pytest
import torch
from fastapi.testclient import TestClient

from trainwright_runtime.http.server import create_app
from trainwright_runtime.models.blobs import BlobCache
from trainwright_runtime.models.library import ModelLibrary
from trainwright_runtime.models.weights import WeightStore


def pytest_collection_finish():
    # As in the runtime, or each full collection would walk all that the imports made.
    gc.freeze()


@pytest.fixture(scope="session")
def library():
    return ModelLibrary(torch.device("cpu"))


@pytest.fixture(scope="session")
def base(library):
    return library.get("nano-large")


@pytest.fixture
def weights(library, tmp_path):
    return WeightStore(library, BlobCache(tmp_path))


@pytest.fixture
def client(weights):
    with TestClient(create_app(weights, "secret"), headers={"authorization": "Bearer secret"}) as opened:
        yield opened
