"""The scripted proof search. It knows the two example problems, and passes no text but its own."""

import re
from functools import cache
from pathlib import Path

from models.frozen import Json
from models.textfile import read_toml
from producer.simulator.script import Asked, ScriptedReply, passage, quoted
from worker.kinds.search.contract import SECTIONS, Contract
from worker.kinds.search.partial import PARTIAL_RESULT, partial_text
from worker.proof.replies.sections import fingerprint, parse
from worker.proof.state.bank import MAIN_ARGUMENT
from worker.proof.state.gists import LEMMA_ID
from worker.proof.state.records import Lemma

REASONING = "These words stand in for a model's reasoning, so that the ledger has some to count. " * 30
# The tasks that look into a library, once.
READERS = ("solve the problem", "solve the problem directly", "audit a written argument")


@cache
def _lines() -> Json:
    return read_toml(Path(__file__).with_suffix(".toml"), "script")


def _name_of(text: str) -> str:
    """What a scene is known by: its text, whichever route wrote it."""
    return fingerprint(re.sub(rf"\(?{LEMMA_ID}\)?", "", text))


@cache
def _scenes_by_text() -> dict[str, Json]:
    """Each scene under the text that auditors get to see of it."""
    scenes: dict[str, Json] = {}
    lemmas: dict[str, Lemma] = {}
    for scene in _lines()["scenes"].values():
        contract = Contract(scene["prefix"], dict(lemmas))
        work = contract.read(parse(scene["work"], SECTIONS))
        scenes[_name_of(contract.text(work).text)] = scene
        lemmas |= {lemma.id: lemma for lemma in work.lemmas}
        for lemma in work.lemmas:
            scenes.setdefault(_name_of(partial_text(lemma.id, lemmas).text), scene)
    return scenes


def _explorer_scene(story: Json, task: str) -> Json:
    takes = story["families"].get(passage("YOUR FAMILY", task).partition(".")[0], story["other_families"])
    scene: Json = _lines()["scenes"][takes[-1 if quoted("YOUR LAST TEXT", task) else 0]]
    return scene


def _judged_scene(story: Json, task: str, label: str = "TEXT") -> Json:
    """The scene whose text is under judgement. A text is known only together with its own problem."""
    text = re.sub(r"^\d+\| ?", "", passage(label, task), flags=re.M)
    if text.startswith("**Computation (certificate).**"):  # A hunter's disproof, after its program.
        text = text.partition(MAIN_ARGUMENT)[2]
    scene = _scenes_by_text().get(_name_of(text))
    known = scene is not None and any(_lines()["scenes"][name] == scene for name in story["scenes"])
    return scene if scene and known else {}


def _audit(story: Json, task: str) -> str:
    scene, lines = _judged_scene(story, task), passage("TEXT", task).split("\n")
    # A complete text passes only as what it is, and a partial one never as complete.
    claimed = re.search(
        r"^The text claims (?:to be a complete|only) (\w+)", task.rpartition("===== END TEXT")[2], re.M
    )
    if scene and claimed and claimed[1] == "partial" and PARTIAL_RESULT in task:
        return str(_lines()["pass"])  # Only a lemma that the script has vouched for gets this far.
    if not (scene and claimed and f"<claim>{claimed[1].upper()}" in scene["work"]):
        return str(_lines()["no_audit"])
    place = next((number for number, line in enumerate(lines, 1) if scene.get("at", "") in line), 1)
    return str(scene.get("audit", _lines()["pass"])).replace("PLACE", str(place))


def _repair(story: Json, task: str) -> str:
    """The repaired text. One that is not ours, such as a user's draft, gives way to the story's proof."""
    lines, scene = _lines(), _judged_scene(story, task, "TEXT TO REPAIR")
    name = scene.get("repair") if scene else story["baseline"]
    return str((lines["scenes"][name]["work"] if name else lines["gives_up"]) + lines["answers"])


def _reply(story: Json, heading: str, task: str) -> str | None:
    lines = _lines()
    match heading:
        case "check the statement":
            return str(story["statement"])
        case "check an outside result at its source":
            return str(lines["no_source"])
        case "look for the problem in the literature":
            return str(lines["no_papers"])
        case "explore one route" if "\n## Stage 1" in task:
            return str(_explorer_scene(story, task)["plan"])
        case "explore one route" if "\n## Stage 3" in task:
            return str(lines["unchanged"])
        case "explore one route":
            return str(_explorer_scene(story, task)["work"] + lines["answers"] * ("<answers" in task))
        case "solve the problem":
            return str(lines["scenes"][story["baseline"]]["work"])
        case "solve the problem directly":
            return str(lines["scenes"][story["direct"]]["work"])
        case "repair a text":
            return _repair(story, task)
        case "check an earlier counterexample":
            return str(lines["upheld"])
        case "check an objection":
            return str(lines["upheld"]).replace("UPHELD", "FATAL")
        case "hunt for counterexamples":
            scene = _judged_scene(story, task)
            curious = (
                "experiment" in scene
                and "<experiment" in task
                and "\n# Result of your experiment" not in task
            )
            return str(scene["experiment"] if curious else scene.get("hunt", lines["no_hunt"]))
        case "audit a written argument":
            return _audit(story, task)
        case "check a certificate":
            hunts = "".join(lines["scenes"][name].get("hunt", "") for name in story["scenes"])
            program = f"```python\n{passage('PROGRAM', task)}\n```"
            return str(lines["valid" if program in hunts else "invalid"])
        case "manage the search":
            first = "\nThis is how things stand after round 1." in task
            routes = re.findall(r"^===== BEGIN ROUTE (\w+)", task, re.M)
            plain = lines["review"] + "".join(f"<route>name: {name}</route>" for name in routes)
            return str(story.get("first_review", plain) if first else plain)
        case "write up an unfinished search":
            return str(lines["account"])
    return None


def script(asked: Asked) -> ScriptedReply | None:
    if (problem := quoted("PROBLEM", asked.prompt)) is None:
        return None
    task = asked.prompt[problem.end() :]
    if references := quoted("REFERENCES", task):
        task = task[references.end() :]
    stories = _lines()["stories"]
    story = next(
        (each for each in stories.values() if each.get("problem") == fingerprint(problem[2])),
        stories["unknown"],
    )
    heading = re.search(r"^# Your task: (.+)", task, re.M)
    if heading is None or (text := _reply(story, heading[1], task)) is None:
        return None
    if heading[1] in READERS and "\n<lookup" in task and "\n# Result of your look-up" not in task:
        text = f"<lookup>{' '.join(re.findall('[A-Za-z]{4,}', problem[2])[:12]) or 'theorem'}</lookup>"
    mark = next(reversed(re.findall(r"</\w+(-[0-9a-f]{6})>", task)), "")
    return ScriptedReply(re.sub(r"<(/?[a-z]+)>", rf"<\1{mark}>", text), REASONING)
