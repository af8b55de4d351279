# Every out derives from participants, so none is pushed (docs/privacy.md).
# A stage's deps are its data, then its script and just the modules that it imports.
stages:
  manifest:
    cmd: python -m stages.manifest
    always_changed: true  # the corpus is no dep, or `dvc exp run` would commit it to git
    params: [data]
    deps: [
      stages/manifest.py, stages/common.py, pipeline/base, pipeline/corpus/bah.py, pipeline/corpus/cells.py,
      pipeline/corpus/checks.py, pipeline/corpus/clip.py, pipeline/corpus/container.py,
      pipeline/corpus/grid.py, pipeline/corpus/manifest.py, pipeline/corpus/probe.py,
      pipeline/corpus/readers.py, pipeline/corpus/splits.py, pipeline/corpus/spreadsheet.py,
      pipeline/runtime/ledger.py, pipeline/runtime/progress.py,
    ]
    outs:
      - data/manifest/media.parquet: {push: false}
      - data/manifest/transcripts.parquet: {push: false}
      - data/manifest/labels.parquet: {push: false}

  backbones:
    cmd: python -m stages.backbones
    always_changed: true  # to notice an edited model folder
    params: [visual, audio.model, audio.revision, audio.stand_in, transcribe.model, transcribe.revision, text]
    deps: [
      data/manifest/media.parquet, data/manifest/transcripts.parquet,
      stages/backbones.py, stages/common.py, pipeline/backbones/hub.py, pipeline/backbones/needs.py,
      pipeline/base,
    ]
    outs:
      - data/backbones/visual.json: {push: false}
      - data/backbones/audio.json: {push: false}
      - data/backbones/text.json: {push: false}
      - data/backbones/transcribe.json: {push: false}

  faces:
    cmd: python -m stages.faces
    params: [faces]
    deps: [
      data/manifest/media.parquet,
      stages/faces.py, stages/common.py, pipeline/base, pipeline/corpus/container.py,
      pipeline/features/cache.py, pipeline/features/faces.py, pipeline/features/jobs.py,
      pipeline/media/decode.py, pipeline/media/detector.py, pipeline/media/tracker.py,
      pipeline/runtime/ledger.py, pipeline/runtime/pool.py, pipeline/runtime/progress.py,
    ]
    outs:
      - data/faces.parquet: {push: false}

  embed_visual:
    cmd: python -m stages.embed_visual
    params: [visual]
    deps: [
      data/manifest/media.parquet, data/faces.parquet, data/backbones/visual.json,
      stages/embed_visual.py, stages/common.py, pipeline/backbones/frozen.py, pipeline/backbones/hub.py,
      pipeline/backbones/visual.py, pipeline/base, pipeline/corpus/container.py, pipeline/features/cache.py,
      pipeline/features/embeddings.py, pipeline/features/faces.py, pipeline/features/jobs.py,
      pipeline/features/visual.py, pipeline/media/decode.py, pipeline/media/detector.py,
      pipeline/media/tracker.py, pipeline/runtime,
    ]
    outs:
      - data/features/visual.parquet: {push: false}

  embed_audio:
    cmd: python -m stages.embed_audio
    params: [audio]
    deps: [
      data/manifest/media.parquet, data/backbones/audio.json,
      stages/embed_audio.py, stages/common.py, pipeline/backbones/audio.py, pipeline/backbones/frozen.py,
      pipeline/backbones/hub.py, pipeline/base, pipeline/corpus/container.py, pipeline/features/audio.py,
      pipeline/features/cache.py, pipeline/features/embeddings.py, pipeline/features/jobs.py,
      pipeline/media/decode.py, pipeline/runtime,
    ]
    outs:
      - data/features/audio.parquet: {push: false}

  transcribe:
    cmd: python -m stages.transcribe
    params: [transcribe]
    deps: [
      data/manifest/media.parquet, data/manifest/transcripts.parquet, data/backbones/transcribe.json,
      stages/transcribe.py, stages/common.py, pipeline/backbones/frozen.py, pipeline/backbones/hub.py,
      pipeline/backbones/speech.py, pipeline/base, pipeline/corpus/container.py, pipeline/features/cache.py,
      pipeline/features/jobs.py, pipeline/features/transcripts.py, pipeline/media/decode.py,
      pipeline/media/loudness.py, pipeline/runtime,
    ]
    outs:
      - data/transcripts.parquet: {push: false}

  embed_text:
    cmd: python -m stages.embed_text
    params: [text]
    deps: [
      data/manifest/media.parquet, data/transcripts.parquet, data/backbones/text.json,
      stages/embed_text.py, stages/common.py, pipeline/backbones/frozen.py, pipeline/backbones/hub.py,
      pipeline/backbones/text.py, pipeline/base, pipeline/features/cache.py,
      pipeline/features/embeddings.py, pipeline/features/jobs.py, pipeline/features/text.py,
      pipeline/runtime,
    ]
    outs:
      - data/features/text.parquet: {push: false}

  markers:
    cmd: python -m stages.markers
    deps: [
      data/manifest/media.parquet, data/transcripts.parquet,
      stages/markers.py, stages/common.py, pipeline/base, pipeline/corpus/container.py,
      pipeline/features/cache.py, pipeline/features/jobs.py, pipeline/features/markers.py,
      pipeline/features/voice.py, pipeline/media/decode.py, pipeline/media/loudness.py,
      pipeline/runtime/ledger.py, pipeline/runtime/pool.py, pipeline/runtime/progress.py,
    ]
    outs:
      - data/markers.parquet: {push: false}

  quality:
    cmd: python -m stages.quality
    params: [data.max_failed]
    deps: [
      data/manifest/media.parquet, data/faces.parquet, data/features/visual.parquet,
      data/features/audio.parquet, data/features/text.parquet, data/transcripts.parquet,
      data/markers.parquet,
      stages/quality.py, stages/common.py, pipeline/base, pipeline/corpus/checks.py,
      pipeline/corpus/clip.py, pipeline/corpus/sheets.py, pipeline/features/cache.py,
      pipeline/features/embeddings.py, pipeline/features/jobs.py, pipeline/features/quality.py,
      pipeline/runtime/ledger.py, pipeline/runtime/pool.py, pipeline/runtime/progress.py,
    ]
    outs:
      - data/quality.parquet: {push: false}
      - reports/quality.csv: {push: false}

  normalise:
    cmd: python -m stages.normalise
    params: [normalise]
    deps: [
      data/manifest/labels.parquet, data/features/visual.parquet, data/features/audio.parquet,
      data/quality.parquet,
      stages/normalise.py, stages/common.py, pipeline/base, pipeline/features/cache.py,
      pipeline/features/embeddings.py, pipeline/features/jobs.py, pipeline/features/speakers.py,
      pipeline/runtime/ledger.py, pipeline/runtime/pool.py, pipeline/runtime/progress.py,
    ]
    outs:
      - data/speakers.parquet: {push: false}

  train:
    cmd: python -m stages.train
    params: [model, train]
    deps: [
      data/manifest/media.parquet, data/manifest/labels.parquet, data/features/visual.parquet,
      data/features/audio.parquet, data/features/text.parquet, data/transcripts.parquet,
      data/markers.parquet, data/quality.parquet, data/speakers.parquet,
      stages/train.py, stages/common.py, pipeline/backbones/hub.py, pipeline/base,
      pipeline/corpus/checks.py, pipeline/corpus/clip.py, pipeline/corpus/container.py,
      pipeline/features/cache.py, pipeline/features/embeddings.py, pipeline/features/jobs.py,
      pipeline/features/markers.py, pipeline/features/speakers.py, pipeline/features/store.py,
      pipeline/features/voice.py, pipeline/media/decode.py, pipeline/media/loudness.py, pipeline/model,
      pipeline/runtime,
    ]
    outs:
      - models/cfnet/model.json: {push: false}
      - models/cfnet/weights.safetensors: {push: false}

  evaluate:
    cmd: python -m stages.evaluate
    params: [evaluate]
    deps: [
      models/cfnet/model.json, models/cfnet/weights.safetensors, data/manifest/media.parquet,
      data/manifest/labels.parquet, data/features/visual.parquet, data/features/audio.parquet,
      data/features/text.parquet, data/transcripts.parquet, data/markers.parquet, data/quality.parquet,
      data/speakers.parquet,
      stages/evaluate.py, stages/common.py, pipeline/backbones/frozen.py, pipeline/backbones/hub.py,
      pipeline/backbones/text.py, pipeline/base, pipeline/corpus/container.py, pipeline/corpus/sheets.py,
      pipeline/evaluation, pipeline/features/cache.py, pipeline/features/embeddings.py,
      pipeline/features/jobs.py, pipeline/features/markers.py, pipeline/features/quality.py,
      pipeline/features/speakers.py, pipeline/features/store.py, pipeline/features/text.py,
      pipeline/features/voice.py, pipeline/media/decode.py, pipeline/media/loudness.py,
      pipeline/model/anchor.py, pipeline/model/batches.py, pipeline/model/dataset.py,
      pipeline/model/decision.py, pipeline/model/folds.py, pipeline/model/fusion.py, pipeline/model/gru.py,
      pipeline/model/network.py, pipeline/model/objective.py, pipeline/model/saved.py,
      pipeline/model/training.py, pipeline/runtime,
    ]
    outs:
      - reports/predictions.parquet: {push: false}
      - reports/predictions.csv: {push: false}
      - reports/report.html: {push: false}
      - models/cfnet/README.md: {push: false}
    metrics:
      - reports/metrics.json: {cache: false}
    plots:
      - reports/plots/confusion.json: {cache: false}
      - reports/plots/precision_recall.json: {cache: false}
      - reports/plots/training.json: {cache: false}

plots:
  - Confusion matrix:
      template: confusion
      x: predicted
      y: {reports/plots/confusion.json: actual}
  - Precision and recall:
      template: simple
      x: recall
      y: {reports/plots/precision_recall.json: precision}
  - Training loss:
      x: epoch
      y: {reports/plots/training.json: train_loss}
  - Macro F1 on the stopping clips:
      x: epoch
      y: {reports/plots/training.json: val_macro_f1}
