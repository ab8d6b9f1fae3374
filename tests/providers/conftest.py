from tests.support.llama import llama
from tests.support.wire import wire

__all__ = ["llama", "wire"]
