# cfnet's manual explains each key, in docs/params.md, and docs/models.md which are not the paper's.
data:
  root: data/sample
  unlabelled: null
  use_video: true
  split_seed: 0
  max_failed: 0.05

turns:
  people: 2
  join_seconds: 3.0
  backchannel_seconds: 1.5
  min_seconds: 0.7
  max_seconds: 40
  context_words: 60

codes:
  tiers: A/H*|AH|AH_*|AH-*|AH *|ambivalen*|hesitan*
  positive: null
  min_seconds: 0.5

faces:
  fps: 6
  max_frames: 256
  size: 224
  margin: 0.2
  smooth_seconds: 0.75

visual:
  model: google/siglip2-base-patch16-224
  revision: main
  encoder: transformers
  precision: auto

audio:
  model: facebook/hubert-base-ls960
  revision: main
  stand_in: facebook/wav2vec2-base-960h
  layer: -1
  fps: 6
  max_frames: 256
  encoder: transformers
  precision: auto

transcribe:
  model: openai/whisper-small
  revision: main
  precision: auto
  language: null
  aligners:
    en: facebook/wav2vec2-base-960h
  time_supplied: true

text:
  model: distilbert/distilbert-base-uncased
  revision: main
  encoder: transformers
  precision: auto
  languages: auto
  layer: -1
  tune_layers: 0

normalise:
  method: offset
  prior_clips: 1

model:
  name: cfnet
  modalities: [visual, audio, text]
  temporal: bigru
  pooling: attention
  fusion: conflict
  width: 128
  head_width: 256
  dropout: 0.3

train:
  lr: 0.0003
  weight_decay: 0.0001
  batch_size: 8
  length_buckets: 8
  epochs: 30
  patience: 8
  focal_gamma: 2.0
  certainty_weight: true
  certainty_loss: 0.3
  mixup_alpha: 0.2
  modality_dropout: 0.15
  speaker_adversary: 0.0
  tune_lr: 0.00002
  tune_pull: 0.001
  balance: true
  timeline: true
  seed: 1234
  seeds: 1
  folds: 1
  fit_on: [train]
  stop_on: val
  stop_by: log_loss

evaluate:
  resamples: 2000
  splits: [train, val, test]
