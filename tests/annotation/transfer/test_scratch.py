import os

from annotation.transfer.workspaces import SCRATCH_PREFIX, scratch_folder


def test_only_an_imports_own_old_folders_are_cleared(settings, tmp_path):
    settings.HOME = tmp_path
    for name in ("thesis", f"{SCRATCH_PREFIX}abandoned"):
        (folder := tmp_path / "scratch" / name).mkdir(parents=True)
        os.utime(folder, (0, 0))

    with scratch_folder() as first, scratch_folder() as second:
        assert {each.name for each in first.parent.iterdir()} == {"thesis", first.name, second.name}
