"""Asks the Lean tool for surveys, trials and look-ups, as the jobs of one run would."""

from uuid import uuid4

from worker.stop import Stop
from worker.tools.lean.reports import (
    Found,
    Lookup,
    Outcomes,
    Part,
    Step,
    SurveyRequest,
    Surveys,
    Trial,
    Trials,
)
from worker.tools.lean.setup import LeanFile, Module, Setup
from worker.tools.lean.tool import serve


def trial(*texts, seconds=120, **more):
    """A trial of which a model wrote every step."""
    steps = [Step(text=text, written=[(0, len(text))]) for text in texts]
    return Trial(steps=steps, seconds=seconds, **more)


class Run:
    """`modules` are the sources of its project, by name. A file is one of those names, or else a text."""

    def __init__(self, modules=None, **setup):
        self.id, self.sources, self.setup, self.stop = uuid4().hex, modules or {}, Setup(**setup), Stop()

    def _modules(self):
        pairs = self.sources.items()
        return [Module(name=name, path=f"{name.replace('.', '/')}.lean", raw=raw) for name, raw in pairs]

    def _file(self, file):
        return LeanFile(module=file) if file in self.sources else LeanFile(source=file)

    def _place(self, file, before):
        source = self.sources.get(file, file)
        return source.index(before) if before else len(source)

    def _ask(self, request):
        return serve(request.stored(), self.id, self._modules, self.stop)

    def survey(self, *files):
        request = SurveyRequest(setup=self.setup, files={file: self._file(file) for file in files})
        return Surveys.model_validate(self._ask(request)).files

    def try_(self, file, *trials, before=None):
        part = Part(place=self._place(file, before), trials=trials)
        request = Trials(setup=self.setup, file=self._file(file), parts=[part])
        return Outcomes.model_validate(self._ask(request)).parts[0]

    def look_up(self, file, before=None, characters=16_000, **questions):
        place = self._place(file, before)
        request = Lookup(
            setup=self.setup, file=self._file(file), place=place, characters=characters, **questions
        )
        return Found.model_validate(self._ask(request))
