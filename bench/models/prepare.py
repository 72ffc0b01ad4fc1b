"""Downloads or exports the benchmark's models. Usage: prepare.py <folder> <name>..."""

import os
import shutil
import sys

import torch
from huggingface_hub import hf_hub_download


def published(repository, file):
    return lambda path: shutil.copyfile(hf_hub_download(repository, file), path)


def export(path, module, inputs, outputs, axes, opset=17):
    torch.onnx.export(
        module.eval(), tuple(inputs.values()), path, input_names=list(inputs), output_names=outputs,
        dynamic_axes=axes, opset_version=opset, dynamo=False,
    )


class Calling(torch.nn.Module):
    def __init__(self, model, call):
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs):
        return self.call(*inputs)


def resnet(path):
    import timm

    model = timm.create_model('hf_hub:timm/resnet18.a1_in1k', pretrained=True)
    sizes = {0: 'batch', 2: 'height', 3: 'width'}
    export(path, model, {'pixels': torch.zeros(1, 3, 224, 224)}, ['logits'], {'pixels': sizes})


def vit(path):
    from transformers import ViTForImageClassification

    model = ViTForImageClassification.from_pretrained('google/vit-base-patch16-224')
    logits = Calling(model, lambda pixels: model(pixels).logits)
    export(path, logits, {'pixels': torch.zeros(2, 3, 224, 224)}, ['logits'], {'pixels': {0: 'batch'}})


def whisper(path):
    from transformers import WhisperModel

    model = WhisperModel.from_pretrained('openai/whisper-tiny').encoder
    hidden = Calling(model, lambda features: model(features).last_hidden_state)
    export(path, hidden, {'features': torch.zeros(2, 80, 3000)}, ['hidden'], {'features': {0: 'batch'}})


def decoder(path):
    from transformers import DynamicCache, GPT2LMHeadModel

    model = GPT2LMHeadModel.from_pretrained('distilbert/distilgpt2', attn_implementation='eager')
    names = [f'{kind}{layer}' for layer in range(6) for kind in ('key', 'value')]

    def step(ids, *past):
        cache = DynamicCache()
        for layer in range(6):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = model(ids, past_key_values=cache, use_cache=True).logits
        return logits, *[part for layer in cache.layers for part in (layer.keys, layer.values)]

    inputs = {'ids': torch.zeros(1, 3, dtype=torch.int64)}
    inputs.update({f'past_{name}': torch.zeros(1, 12, 5, 64) for name in names})
    axes = {name: {1: 'tokens'} if name == 'ids' else {2: 'past'} for name in inputs}
    export(path, Calling(model, step), inputs, ['logits', *names], axes)


def small_cnn(path):
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(
        nn.Conv2d(1, 8, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 5, padding=2), nn.ReLU(), nn.MaxPool2d(3),
        nn.Flatten(), nn.Linear(256, 10), nn.Softmax(1),
    )
    export(path, model, {'pixels': torch.zeros(1, 1, 28, 28)}, ['scores'], {'pixels': {0: 'batch'}}, 9)


MODELS = {
    'minilm': published('Xenova/all-MiniLM-L6-v2', 'onnx/model.onnx'),
    'minilm-quantized': published('Xenova/all-MiniLM-L6-v2', 'onnx/model_quantized.onnx'),
    'resnet18': resnet,
    'vit': vit,
    'whisper-encoder': whisper,
    'decoder': decoder,
    'piper': published('rhasspy/piper-voices', 'en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx'),
    'small-cnn': small_cnn,
}

folder, *wanted = sys.argv[1:]
for name in wanted:
    path = os.path.join(folder, f'{name}.onnx')
    MODELS[name](f'{path}.part')
    os.replace(f'{path}.part', path)
