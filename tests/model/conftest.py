import pytest


@pytest.fixture
def template(tmp_path):
    def write(*lines):
        (tmp_path / "mine.toml").write_text("\n".join(lines))
        return tmp_path / "mine.toml"

    return write
