import os
import subprocess
import sys
import tomllib

import pytest

import verisamp as vs


def test_the_generated_plugin_passes_its_own_tests(tmp_path):
    """Its metadata is written here as an installer would write it, from its own pyproject.toml."""
    folder = vs.new_plugin(tmp_path / "Verisamp_My_Method")
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    ((name, module),) = project["entry-points"]["verisamp"].items()
    assert (project["name"], name) == ("verisamp-my-method", "my-method")
    (record := folder / "src" / f"{module}-0.1.0.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
    (record / "entry_points.txt").write_text(f"[verisamp]\n{name} = {module}\n")
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    run = subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, env=environment, capture_output=True, text=True)
    assert "3 passed" in run.stdout


def test_an_empty_folder_is_filled_and_nothing_else_is_left(cli, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    assert cli("new-plugin", folder).returncode == 0
    assert list(tmp_path.iterdir()) == [folder]
    assert sorted(part.name for part in folder.iterdir()) == ["README.md", "pyproject.toml", "src", "tests"]


def test_a_folder_in_use_is_left_alone(tmp_path):
    (readme := vs.new_plugin(tmp_path / "mine") / "README.md").write_text("my work")
    with pytest.raises(vs.InputError, match="already exists"):
        vs.new_plugin(tmp_path / "mine")
    assert readme.read_text() == "my work"


@pytest.mark.parametrize("name", ["2fast", "my plugin", 'a"b', "a--b", "é", "x" * 300, "LMC", "double", "langevin"])
def test_a_name_that_would_not_work_is_refused(cli, tmp_path, name):
    run = cli("new-plugin", tmp_path / name)
    assert (run.returncode, "name" in run.stderr, list(tmp_path.iterdir())) == (2, True, [])
