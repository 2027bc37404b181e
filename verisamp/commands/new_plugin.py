import re
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from verisamp import __version__
from verisamp.errors import InputError
from verisamp.files import PathLike
from verisamp.registry import registry

_TEMPLATES = Path(__file__).parent.parent / "templates" / "plugin"
_MAX_NAME = 40


def new_plugin(name: PathLike) -> Path:
    """Make the folder `name`, with a package that holds a sampler, a target, a metric and their tests.

    The last part of the path names the plugin and its sampler. The folder must be new or empty, and is returned.
    """
    folder = Path(name).expanduser()
    plugin = _plugin_name(folder.resolve().name)
    identifier = plugin.replace("-", "_")
    fields = {"name": plugin, "identifier": identifier, "module": f"verisamp_{identifier}", "version": __version__}
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{name} already exists, and is left as it is; choose another name")
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Written aside and moved in, so that a failure leaves no half-made package.
        with TemporaryDirectory(dir=folder.resolve().parent) as draft:
            for template in _TEMPLATES.rglob("*.in"):
                place = template.relative_to(_TEMPLATES).with_suffix("").as_posix()
                file = Path(draft, place.replace("MODULE", fields["module"]))
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(Template(template.read_text("utf-8")).substitute(fields), "utf-8")
            folder.mkdir(exist_ok=True)
            for part in sorted(Path(draft).iterdir()):
                part.rename(folder / part.name)
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None
    return folder


def _plugin_name(given: str) -> str:
    name = given.lower().replace("_", "-").removeprefix("verisamp-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > _MAX_NAME:
        raise InputError(
            f"{given[:60]!r} cannot name a plugin: begin with a letter, and use at most {_MAX_NAME} letters, "
            "digits and single hyphens"
        )
    found = registry()
    wanted = (found.samplers, name), (found.potentials, f"{name}-well"), (found.metrics, f"{name}-error")
    for shelf, own in wanted:
        if own in shelf:
            raise InputError(f"the {shelf.what} {own} is already installed; choose another name than {name}")
    if name in found.plugins:
        raise InputError(f"the plugin {name} is already installed; choose another name")
    return name
