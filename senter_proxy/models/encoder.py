"""The sentence encoder, as the proxy's own process sees it."""

from collections import OrderedDict

from senter_proxy.models.child import Child
from senter_proxy.models.vectors import Vector

CACHED_VECTORS = 4096  # system prompts and histories come back with every request
STALL_S = 2.0


class Encoder(Child):
    def __init__(self, source: str) -> None:
        worker = "senter_proxy.models.onnx_encoder:CheckedEncoder"
        super().__init__("encoder", worker, source, stall_s=STALL_S)
        self._vectors: OrderedDict[str, Vector] = OrderedDict()

    async def embed(self, text: str, background: bool = False) -> Vector:
        vector = self._vectors.pop(text, None)
        if vector is None:
            vector = await self.call("embed", text, background=background)
        self._vectors[text] = vector
        if len(self._vectors) > CACHED_VECTORS:
            self._vectors.popitem(last=False)
        return vector
