import pytest

from kinehub.analysis.projects.project import Project


@pytest.fixture
def project(store):
    return Project.named("lab")
