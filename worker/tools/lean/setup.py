"""What every request to Lean says of its surroundings, and the modules of a project that a run stores."""

from pydantic import PositiveInt

from models.frozen import Frozen
from worker.tools.lean.sources import Span

MODULES = "lean-modules"  # The source of a run's items that are each a `Module`.


class LeanLimits(Frozen):
    """What one start of Lean may use. The defaults leave room for a long proof on top of Mathlib."""

    seconds: PositiveInt = 600  # To compile or check one file.
    gigabytes: PositiveInt = 8


class Module(Frozen):
    """A module of the user's Lake project."""

    name: str  # As it is imported.
    path: str  # From the project's folder, with forward slashes.
    raw: str  # With any byte order mark, and its own line ends.
    options: tuple[tuple[str, str], ...] = ()  # The `leanOptions` of its package and library.


class Setup(Frozen):
    project: str | None = None  # A Lake project's folder on the producer's machine.
    limits: LeanLimits = LeanLimits()
    challenge: str | None = None  # The source of the module `Challenge`, if the file imports that.
    # By module, what is blanked out of the run's stored source because it does not compile.
    cuts: dict[str, tuple[Span, ...]] = {}


class LeanFile(Frozen):
    """A file to work in: a module that the run stores, or else a text that stands alone."""

    module: str | None = None
    source: str = ""  # As Lean is given it. Empty for a module.
