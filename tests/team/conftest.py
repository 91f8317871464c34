import pytest

from tests.team.acme import Acme


@pytest.fixture
def acme(tmp_path):
    return Acme(tmp_path)


@pytest.fixture(scope="session")
def unchanging_acme(tmp_path_factory):
    return Acme(tmp_path_factory.mktemp("acme"))
