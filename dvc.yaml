# Outs derive from participants, so none is pushed.
# A stage's deps are its script, the file that stands for its code in the library, and its data.
stages:
  recordings:
    cmd: python -m stages.recordings
    always_changed: true  # the corpus is no dep, or `dvc exp run` would commit it to git
    params: [data, turns, codes]
    deps:
      - stages/recordings.py
    outs:
      - data/recordings/media.parquet: {push: false}
      - data/recordings/transcripts.parquet: {push: false}
      - data/recordings/labels.parquet: {push: false}
      - data/recordings/sessions.parquet: {push: false}

  backbones:
    cmd: python -m stages.backbones
    always_changed: true  # to notice a newer library, or an edited model folder
    params: [visual, audio, transcribe, text, model.name, model.fusion]
    deps:
      - stages/backbones.py
      - plugins  # so that `dvc exp run` commits them with the experiment
      - data/recordings/media.parquet
      - data/recordings/transcripts.parquet
    outs:
      - data/backbones/visual.json: {push: false}
      - data/backbones/audio.json: {push: false}
      - data/backbones/text.json: {push: false}
      - data/backbones/transcribe.json: {push: false}
      - data/backbones/word_lists.json: {push: false}
      - data/versions: {push: false}

  turns:
    cmd: python -m stages.turns
    params: [turns.people, transcribe]
    deps:
      - stages/turns.py
      - data/versions/turns.json
      - data/recordings/transcripts.parquet
      - data/backbones/transcribe.json
    outs:
      - data/turns.parquet: {push: false}

  manifest:
    cmd: python -m stages.manifest
    params: [data, turns, codes]
    deps:
      - stages/manifest.py
      - data/versions/manifest.json
      - data/recordings/media.parquet
      - data/recordings/transcripts.parquet
      - data/recordings/labels.parquet
      - data/recordings/sessions.parquet
      - data/turns.parquet
    outs:
      - data/manifest/media.parquet: {push: false}
      - data/manifest/transcripts.parquet: {push: false}
      - data/manifest/labels.parquet: {push: false}
      - data/manifest/sessions.parquet: {push: false}

  transcribe:
    cmd: python -m stages.transcribe
    params: [transcribe]
    deps:
      - stages/transcribe.py
      - data/versions/transcribe.json
      - data/manifest/media.parquet
      - data/manifest/transcripts.parquet
      - data/backbones/transcribe.json
    outs:
      - data/transcripts.parquet: {push: false}

  embed_text:
    cmd: python -m stages.embed_text
    params: [text]
    deps:
      - stages/embed_text.py
      - data/versions/embed_text.json
      - data/manifest/media.parquet
      - data/transcripts.parquet
      - data/backbones/text.json
    outs:
      - data/features/text.parquet: {push: false}
      - data/features/context.parquet: {push: false}

  markers:
    cmd: python -m stages.markers
    deps:
      - stages/markers.py
      - data/versions/markers.json
      - data/manifest/media.parquet
      - data/transcripts.parquet
      - data/backbones/word_lists.json
    outs:
      - data/markers.parquet: {push: false}

  faces:
    cmd: python -m stages.faces
    params: [faces]
    deps:
      - stages/faces.py
      - data/versions/faces.json
      - data/manifest/media.parquet
    outs:
      - data/faces.parquet: {push: false}

  embed_visual:
    cmd: python -m stages.embed_visual
    params: [visual]
    deps:
      - stages/embed_visual.py
      - data/versions/embed_visual.json
      - data/manifest/media.parquet
      - data/faces.parquet
      - data/backbones/visual.json
    outs:
      - data/features/visual.parquet: {push: false}

  embed_audio:
    cmd: python -m stages.embed_audio
    params: [audio]
    deps:
      - stages/embed_audio.py
      - data/versions/embed_audio.json
      - data/manifest/media.parquet
      - data/backbones/audio.json
    outs:
      - data/features/audio.parquet: {push: false}

  quality:
    cmd: python -m stages.quality
    params: [data.max_failed]
    deps:
      - stages/quality.py
      - data/versions/quality.json
      - data/manifest/media.parquet
      - data/faces.parquet
      - data/features/visual.parquet
      - data/features/audio.parquet
      - data/features/text.parquet
      - data/transcripts.parquet
      - data/markers.parquet
    outs:
      - data/quality.parquet: {push: false}
      - reports/quality.csv: {push: false}

  normalise:
    cmd: python -m stages.normalise
    params: [normalise]
    deps:
      - stages/normalise.py
      - data/versions/normalise.json
      - data/manifest/media.parquet
      - data/manifest/labels.parquet
      - data/features/visual.parquet
      - data/features/audio.parquet
      - data/quality.parquet
    outs:
      - data/speakers.parquet: {push: false}

  train:
    cmd: python -m stages.train
    params: [model, train]
    deps:
      - stages/train.py
      - data/versions/train.json
      - data/manifest/media.parquet
      - data/manifest/labels.parquet
      - data/faces.parquet
      - data/features/visual.parquet
      - data/features/audio.parquet
      - data/features/text.parquet
      - data/features/context.parquet
      - data/transcripts.parquet
      - data/markers.parquet
      - data/quality.parquet
      - data/speakers.parquet
    outs:
      - models/cfnet/model.json: {push: false}
      - models/cfnet/weights.safetensors: {push: false}

  evaluate:
    cmd: python -m stages.evaluate
    params: [evaluate]
    deps:
      - stages/evaluate.py
      - data/versions/evaluate.json
      - models/cfnet/model.json
      - models/cfnet/weights.safetensors
      - data/manifest/media.parquet
      - data/manifest/labels.parquet
      - data/manifest/sessions.parquet
      - data/features/visual.parquet
      - data/features/audio.parquet
      - data/features/text.parquet
      - data/features/context.parquet
      - data/transcripts.parquet
      - data/markers.parquet
      - data/quality.parquet
      - data/speakers.parquet
    outs:
      - reports/predictions.parquet: {push: false}
      - reports/predictions.csv: {push: false}
      - reports/participants.csv: {push: false}
      - reports/sessions.csv: {push: false}
      - reports/report.html: {push: false}
      - models/cfnet/README.md: {push: false}
    metrics:
      - reports/summary.json: {cache: false}
    plots:
      - reports/metrics.json: {cache: false}
      - reports/plots/confusion.json: {cache: false}
      - reports/plots/precision_recall.json: {cache: false}
      - reports/plots/training.json: {cache: false}

plots:
  - Macro F1 beside the baselines:
      template: bar_horizontal
      x: macro_f1
      y: {reports/metrics.json: by}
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
