"""What llama-server, vLLM and Ollama each say of a model, and what shows that they run it themselves."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath
from urllib.parse import urlencode

from models.exchange import OFF, SERVER_DEFAULT
from models.frozen import Json
from worker.providers import llama_cpp, vllm
from worker.providers.base import Access, CallFailed, Remedy
from worker.providers.discovery.efforts import USUAL_LEVELS, from_template
from worker.providers.open_models import ask_root

MAX_NAMES = 10  # In an error.
MAIN_SAMPLERS = ("temperature", "top_k", "top_p", "min_p")
# The value at which each of the other samplers does nothing.
IDLE_SAMPLERS = {"repeat_penalty": 1, "typical_p": 1, "top_n_sigma": -1} | dict.fromkeys(
    (
        "presence_penalty",
        "frequency_penalty",
        "dry_multiplier",
        "xtc_probability",
        "dynatemp_range",
        "mirostat",
    ),
    0,
)


@dataclass(frozen=True)
class Served:
    """A model as its server describes it. What the server does not say is empty."""

    name: str
    doubt: str = ""  # Why its calls might be billed.
    context: int | None = None  # Of one slot.
    slots: int | None = None
    efforts: tuple[str, ...] = ()
    sampling: Json = field(default_factory=dict)  # What applies unless a request says otherwise.

    @property
    def alias(self) -> str:
        return _short(self.name)


def _short(name: str) -> str:
    """A name without what servers add to it: the path of its file, or the usual tag."""
    return PureWindowsPath(name).stem if name.endswith(".gguf") else name.removesuffix(":latest")


def _pick(names: Collection[str], wanted: str | None) -> str:
    if wanted in names:
        return str(wanted)
    found = [name for name in names if wanted is None or _short(name) == _short(wanted)]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(map(_short, list(names)[:MAX_NAMES])) + ", …" * (len(names) > MAX_NAMES)
    fault = f"It has no model {wanted!r}." if wanted else "It has several models."
    raise CallFailed(f"{fault} Give --model one of: {listed}." if names else "It has no model.", Remedy.PAUSE)


def _naming(access: Access, name: str) -> Access:
    return Access(access.model.model_copy(update={"name": name}), access.environment, stop=access.stop)


def _samplers(settings: Json) -> Json:
    """Those that take effect. Servers hold them as 32-bit floats, which make 0.949999988 of 0.95."""
    values = {
        name: float(f"{float(settings[name]):.6g}")
        for name in (*MAIN_SAMPLERS, *IDLE_SAMPLERS)
        if name in settings
    }
    return {
        name: int(value) if value.is_integer() else value
        for name, value in values.items()
        if value != IDLE_SAMPLERS.get(name)
    }


def _cards(access: Access) -> dict[str, Json]:
    return {card["id"]: card for card in ask_root(access, "/v1/models")["data"]}


def _llama(access: Access, wanted: str | None) -> Served:
    cards = _cards(access)
    name = _pick(cards, wanted if len(cards) > 1 else None)
    # With one model it answers to any name, but a proxy before it may send another name elsewhere.
    other = wanted if wanted and _short(wanted) != _short(name) else None
    if cards[name].get("owned_by") != "llamacpp":
        return Served(other or name, "the server does not identify itself as llama-server")
    props = ask_root(access, f"/props?{urlencode({'model': name})}")  # A router has several.
    slot = props["default_generation_settings"]
    return Served(
        other or name,
        f"the server's model is {_short(name)}" if other else "",
        context=int(slot["n_ctx"]),
        slots=int(props["total_slots"]),
        efforts=from_template(partial(llama_cpp.rendered, _naming(access, name))),
        sampling=_samplers(slot.get("params", slot)),
    )


def _vllm(access: Access, wanted: str | None) -> Served:
    cards = _cards(access)
    card = cards[name := _pick(cards, wanted)]
    if card.get("owned_by") != "vllm":
        return Served(name, "the server does not identify itself as vLLM")
    efforts = from_template(partial(vllm.rendered, _naming(access, name)))
    doubt = "" if efforts else "the server does not offer vLLM's tokenizer"
    return Served(name, doubt, context=card.get("max_model_len"), efforts=efforts)


def _ollama(access: Access, wanted: str | None) -> Served:
    tags = {tag["name"]: tag for tag in ask_root(access, "/api/tags")["models"]}
    name = _pick(tags, wanted)
    if tags[name].get("remote_host") or name.endswith((":cloud", "-cloud")):
        return Served(name, "Ollama passes its calls on to a cloud service")
    shown = ask_root(access, "/api/show", {"model": name})
    if shown.get("remote_host") or not (shown.get("modelfile") and shown.get("model_info")):
        return Served(name, "the server does not show that it holds the weights")
    settings = dict(
        line.split(None, 1) for line in shown.get("parameters", "").splitlines() if " " in line.strip()
    )
    family = shown["model_info"].get("general.architecture")
    # Ollama sets memory aside for whatever context it is told, so a model's own limit only lowers ours.
    context = int(settings.get("num_ctx", access.model.context))
    with suppress(KeyError):
        context = min(context, shown["model_info"][f"{family}.context_length"])
    efforts: tuple[str, ...] = ()
    if "capabilities" in shown:
        thinking = USUAL_LEVELS if family == "gptoss" else (OFF, "high")
        efforts = (SERVER_DEFAULT, *(thinking if "thinking" in shown["capabilities"] else [OFF]))
    return Served(name, context=context, efforts=efforts, sampling=_samplers(settings))


SERVERS: dict[str, Callable[[Access, str | None], Served]] = {
    "llama.cpp": _llama,
    "vllm": _vllm,
    "ollama": _ollama,
}
