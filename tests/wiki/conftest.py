import pytest

from tests.wiki.blog import Blog


@pytest.fixture
def blog(machine):
    """Two posts in an SQLite file that the machine names as its source `blog`."""
    blog = Blog(machine.home / "blog.db")
    blog.post("first", "The first post tells of bees.")
    blog.post("second", "The second post tells of honey.")
    blog.name_on(machine)
    return blog
