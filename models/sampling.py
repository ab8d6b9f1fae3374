"""Which sampling settings each API is sent. Backends send by this, and sweeps warn and record by it."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from models.exchange import OFF, SERVER_DEFAULT, Request
from models.frozen import Json
from models.spec import LOCAL_APIS, ModelSpec

SETTINGS = ("temperature", "top_p", "top_k")
_WITHOUT_TOP_K = ("temperature", "top_p")
# They have no `top_k`, which most servers of the chat format take.
_VENDOR_HOSTS = ("api.openai.com", ".openai.azure.com", ".googleapis.com", "api.x.ai")


def _known(model: ModelSpec, effort: str) -> tuple[str, ...]:
    """The settings that a model's API takes at this effort. Vendors refuse or ignore the others."""
    address = model.base_url or ""
    match model.api:
        case "ollama":
            return _WITHOUT_TOP_K if address.rstrip("/").endswith("/v1") else SETTINGS
        case "vllm" | "llama.cpp" | "openrouter":
            return SETTINGS
        case "deepseek" | "openai-chat" | "openai-responses" if effort in (OFF, SERVER_DEFAULT):
            own_host = (urlsplit(address).hostname or "").endswith(_VENDOR_HOSTS)
            return SETTINGS if model.api == "openai-chat" and not own_host else _WITHOUT_TOP_K
    return ()


def _fixed(model: ModelSpec, names: Iterable[str] = SETTINGS) -> Json:
    """The settings in the model's `extra_body`, which go over a request's own."""
    extra = model.extra_body.get("options", {}) if model.api == "ollama" else model.extra_body
    return {name: extra[name] for name in names if name in extra}


def has_fixed_seed(model: ModelSpec) -> bool:
    return bool(_fixed(model, ["seed"]))


def takes_seed(model: ModelSpec) -> bool:
    """Whether a request can choose one. Vendors promise nothing for it, and some refuse it."""
    return model.api in LOCAL_APIS and not has_fixed_seed(model)


def accepted(model: ModelSpec, effort: str) -> tuple[str, ...]:
    """The settings that a request can choose."""
    return tuple(name for name in _known(model, effort) if name not in _fixed(model))


def sampling(model: ModelSpec, request: Request) -> Json:
    """The request's settings as they go on the wire."""
    asked = {name: getattr(request, name) for name in accepted(model, request.effort)}
    asked["seed"] = request.seed if takes_seed(model) else None
    return {name: value for name, value in asked.items() if value is not None} | _fixed(model)


def left_to_server(model: ModelSpec, sent: Iterable[str]) -> Json:
    """The defaults that the server reported, and applies since the request says nothing of them."""
    overridden = {*sent, *_fixed(model, model.server_sampling)}
    return {name: value for name, value in model.server_sampling.items() if name not in overridden}
