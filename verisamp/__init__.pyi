from .errors import InputError as InputError
from .errors import Unsupported as Unsupported
from .errors import VerisampWarning as VerisampWarning
from .hookspecs import hookimpl as hookimpl
from .model.backend import LANES as LANES
from .model.backend import Backend as Backend
from .model.backend import Launcher as Launcher
from .model.law import Law as Law
from .model.metric import Metric as Metric
from .model.metric import metric as metric
from .model.potential import Potential as Potential
from .model.potential import check_dim as check_dim
from .model.potential import potential as potential
from .model.result import Result as Result
from .model.result import Verdict as Verdict
from .model.sampler import black_box as black_box
from .model.sampler import sampler as sampler
from .specs import target as target
from .trace import Array as Array
from .trace import Noise as Noise
from .trace import Program as Program

__version__: str
from .commands.check import check as check
from .commands.law import law as law
from .commands.listing import list as list
from .commands.sample import sample as sample
from .report.report import Report as Report
