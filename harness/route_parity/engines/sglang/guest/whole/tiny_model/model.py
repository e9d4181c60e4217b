"""An embedding and an output layer, registered under the family's own architecture name.

The front end chooses processors and encoders by that name, so it renders as it does for the real model.
"""

import os
from typing import Any

from sglang.srt.layers.logits_processor import LogitsProcessor
from sglang.srt.layers.vocab_parallel_embedding import ParallelLMHead, VocabParallelEmbedding
from torch import nn  # type: ignore[import-not-found]


class Tiny(nn.Module):  # type: ignore[misc]
    def __init__(self, config: Any, **_: object) -> None:
        super().__init__()
        self.config = config
        text = config.get_text_config()
        self.embed_tokens = VocabParallelEmbedding(text.vocab_size, text.hidden_size)
        self.lm_head = ParallelLMHead(text.vocab_size, text.hidden_size)
        self.logits_processor = LogitsProcessor(text)

    def forward(self, input_ids: Any, positions: Any, forward_batch: Any, **_: object) -> Any:
        return self.logits_processor(input_ids, self.embed_tokens(input_ids), self.lm_head, forward_batch)


EntryClass = type(os.environ["ROUTE_PARITY_ARCHITECTURE"], (Tiny,), {})
