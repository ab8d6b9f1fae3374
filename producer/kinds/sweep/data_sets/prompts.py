"""The template that makes a prompt of each problem."""

from pathlib import Path
from string import ascii_uppercase

from jinja2 import Environment, TemplateSyntaxError, meta

from models.errors import UserError
from models.textfile import read_text
from producer.kinds.sweep.data_sets.problems import DataProblem
from producer.kinds.sweep.options.choices import shipped
from worker.kinds.sweep.design import Answers
from worker.planning.templates import MAX_PROMPT_BYTES, Templates

_NAME = "sweep"


def _own(given: Path | str, secret: set[str]) -> tuple[str, set[str]]:
    source = read_text(given, "prompt", MAX_PROMPT_BYTES).strip() if isinstance(given, Path) else given
    path = given if isinstance(given, Path) else "The sweep's prompt"
    try:
        used = meta.find_undeclared_variables(Environment().parse(source))
    except TemplateSyntaxError as error:
        raise UserError(
            f"{path}, line {error.lineno}: {error.message} Put LaTeX that holds {{{{ inside {{% raw %}}."
        ) from None
    if not used:
        raise UserError(
            f"{path} would ask the same of every item. Put in a field, such as {{{{ question }}}}."
        )
    if leaked := (used & secret) - {"question"}:
        raise UserError(f"{path} would show the model the answer key. Remove {{{{ {min(leaked)} }}}}.")
    return source, used


class ItemPrompt:
    """The shipped template for a kind of answer, or a file or text that must not show `secret` columns."""

    def __init__(self, own: Path | str | None, answers: Answers, secret: set[str]) -> None:
        usual = shipped()["prompts"]
        self.source: str = usual.get(answers, usual[Answers.EXACT])
        self.shows_options = True
        self.is_own = own is not None and own != self.source
        if own and self.is_own:
            self.source, used = _own(own, secret)
            self.shows_options = "options" in used
        self._templates = Templates({_NAME: self.source})
        self._frames: dict[int, str] = {}

    def render(self, /, **values: object) -> str:
        return self._templates.render(_NAME, **values)

    def _frame(self, choices: int) -> str:
        """A shipped template as a `%` format, which inserts its values many times faster than Jinja."""
        if choices not in self._frames:
            options = [(letter, f"\0({letter})s") for letter in ascii_uppercase[:choices]]
            text = self.render(question="\0(question)s", options=options)
            self._frames[choices] = text.replace("%", "%%").replace("\0", "%")
        return self._frames[choices]

    def of(self, problem: DataProblem) -> str:
        options = dict(zip(ascii_uppercase, problem.choices, strict=False)) if problem.choices else {}
        if not self.is_own:
            return self._frame(len(options)) % {"question": problem.question, **options}
        values = problem.record.fields | {"question": problem.question, "options": [*options.items()]}
        try:
            return self.render(**values)
        except UserError as error:
            cause = error.__context__
            raise problem.record.fault(
                f"the prompt cannot be filled in: {cause}. Fix the template."
            ) from None
