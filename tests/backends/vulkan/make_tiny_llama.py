"""Writes a llama of two layers with random weights. usage: make_tiny_llama.py OUT.gguf"""

import sys

import gguf
import numpy

LAYERS, WIDTH, HIDDEN, HEADS, WORDS = 2, 64, 128, 2, 128

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(128)
writer.add_embedding_length(WIDTH)
writer.add_block_count(LAYERS)
writer.add_feed_forward_length(HIDDEN)
writer.add_head_count(HEADS)
writer.add_head_count_kv(HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_rope_dimension_count(WIDTH // HEADS)
writer.add_vocab_size(WORDS)
writer.add_tokenizer_model("no_vocab")

shapes = {"token_embd": (WORDS, WIDTH), "output_norm": (WIDTH,), "output": (WORDS, WIDTH)}
for layer in range(LAYERS):
    shapes |= {f"blk.{layer}.attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
    shapes |= {f"blk.{layer}.{part}_norm": (WIDTH,) for part in ("attn", "ffn")}
    shapes |= {f"blk.{layer}.ffn_{part}": (HIDDEN, WIDTH) for part in ("gate", "up")}
    shapes[f"blk.{layer}.ffn_down"] = (WIDTH, HIDDEN)
generator = numpy.random.default_rng(1)
for name, shape in shapes.items():
    writer.add_tensor(f"{name}.weight", generator.normal(0, 0.05, shape).astype(numpy.float32))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
