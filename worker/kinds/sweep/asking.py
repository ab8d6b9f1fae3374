"""The request that buys one sample of an item."""

import hashlib
import json

from models.exchange import Message, Request
from models.frozen import Json
from models.sampling import accepted, sampling, takes_seed
from models.spec import ModelSpec
from worker.kinds.sweep.design import Item, Sweep

MAX_SEED = 2**31 - 1  # Servers keep it in 32 bits, and some take 0 or -1 to mean a random one.


def conversation(sweep: Sweep, item: Item) -> tuple[Message, ...]:
    """The system prompt, the worked examples, the item's own earlier turns, and its question."""
    own = "\n\n".join(turn.content for turn in item.before if turn.role == "system")
    system = sweep.system or own
    shared = [*([Message(role="system", content=system)] if system else []), *sweep.shots]
    if sweep.system or not own:
        shared = [turn.model_copy(update={"shared": len(turn.content)}) for turn in shared]
    earlier = (turn for turn in item.before if turn.role != "system")
    return (*shared, *earlier, Message(role="user", content=item.prompt))


def _settings(sweep: Sweep, model: ModelSpec, effort: str) -> Json:
    return {name: getattr(sweep, name) for name in accepted(model, effort)}


def request_for(sweep: Sweep, model: ModelSpec, item: Item, effort: str, max_tokens: int) -> Request:
    """A sample's request. It has only settings that the model takes, so what is stored is what is sent."""
    settings = _settings(sweep, model, effort)
    return Request(messages=conversation(sweep, item), effort=effort, max_tokens=max_tokens, **settings)


def seeded(request: Request, sweep: Sweep, model: ModelSpec, item: Item, repeat: int, key: str) -> Request:
    """The request with the seed of one sample, `key` being its pool and index, if the model takes a seed."""
    if not takes_seed(model):
        return request
    digest = hashlib.sha256(json.dumps([sweep.seed, item.id, repeat, key]).encode()).digest()
    return request.model_copy(update={"seed": 1 + int.from_bytes(digest, "big") % MAX_SEED})


def settings_sent(sweep: Sweep, model: ModelSpec) -> dict[str, Json]:
    """The sampling settings on the wire, by level."""
    return {
        arm.level: sampling(model, Request(messages=(), effort=arm.effort, max_tokens=1, **settings))
        for arm in sweep.arms
        for settings in [_settings(sweep, model, arm.effort)]
    }
