"""fish-speech's shards by the protobuf library: the oracle, and the benchmark's baseline."""

import itertools
import re
import sys
from pathlib import Path

import numpy as np
from google.protobuf import descriptor_pb2, message_factory


def _classes():
    file = descriptor_pb2.FileDescriptorProto(name="fish.proto", package="fish", syntax="proto3")
    field = descriptor_pb2.FieldDescriptorProto
    schema = {
        "Semantics": [("values", 1, "uint32", True)],
        "Sentence": [("texts", 1, "string", True), ("semantics", 3, "Semantics", True)],
        "TextData": [
            ("source", 1, "string", False),
            ("name", 2, "string", False),
            ("sentences", 4, "Sentence", True),
        ],
    }
    for message, fields in schema.items():
        added = file.message_type.add(name=message)
        for name, number, kind, is_repeated in fields:
            label = field.LABEL_REPEATED if is_repeated else field.LABEL_OPTIONAL
            if kind in schema:
                typed = {"type": field.TYPE_MESSAGE, "type_name": f".fish.{kind}"}
            else:
                typed = {"type": f"TYPE_{kind.upper()}"}
            added.field.add(name=name, number=number, label=label, **typed)
    classes = message_factory.GetMessages([file])
    return [classes[f"fish.{name}"] for name in schema]


Semantics, Sentence, TextData = _classes()


def clean(text):
    for pattern in (r"\{.*?\}", "<.*?>", r"\s+"):
        text = re.sub(pattern, " ", text)
    return text


def sentence(texts, codes):
    return Sentence(texts=texts, semantics=[Semantics(values=row) for row in codes.tolist()])


def record(source, name, sentences):
    message = TextData(source=source, name=name, sentences=sentences).SerializeToString()
    return len(message).to_bytes(4, "little") + message


def read_shard(path):
    content, groups = path.read_bytes(), []
    while content:
        end = 4 + int.from_bytes(content[:4], "little")
        assert end <= len(content)
        groups.append(TextData.FromString(content[4:end]))
        content = content[end:]
    return groups


def build(folder, out, shard_size=10 * 2**20):
    """For a folder of speakers' folders."""

    def load(path):
        text = clean(path.with_suffix(".txt").read_text(encoding="utf-8"))
        return sentence([text], np.load(path))

    out.mkdir(exist_ok=True)
    shards = [bytearray()]
    for home, paths in itertools.groupby(sorted(folder.rglob("*.npy")), lambda path: path.parent):
        if len(shards[-1]) > shard_size:
            shards.append(bytearray())
        shards[-1] += record("folder", home.name, list(map(load, paths)))
    for number, shard in enumerate(shards):
        (out / f"{number:08d}.protos").write_bytes(shard)


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
