import os

import pytest

from annotation.formats.whole_files import written_whole


def test_a_link_stays_a_link_to_the_new_content(tmp_path):
    (target := tmp_path / "target").write_text("old")
    (link := tmp_path / "link").symlink_to(target)

    with written_whole(link) as file:
        file.write(b"new")

    assert (link.is_symlink(), target.read_text()) == (True, "new")


def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    with pytest.raises(OSError, match="pipe"), written_whole(pipe):
        pass

    assert pipe.is_fifo()
