# The same dual-branch design, sized for a Jetson or a laptop.
model:
  backbone: mobilenetv3_large_100.ra_in1k
  size: 320
  angles: 64
  # 1.4 times each level's side, so that a level line's bins are whole rows of its features.
  offsets: [14, 28, 56]
  channels: 48
  expansion: 2
  kernel: 5
  queries: 8
  heads: 2
  prior_sigma: 0.15
  wrap: true
  pyramid: true
  seed_queries: true
  early_queries: false
loss:
  # Plain cross-entropy, so that a query's score is a probability.
  alpha: 0.5
  gamma: 0
  focal: 2
  label_sigma: 0.8
  tolerance: 0.06
  earlier_stages: 0.3
augment:
  crop: 0.75
  quarter_turn: 0.15
  roll: 0.3
  colour: 0.8
  degrade: 0.2
  blank: 0.015
epochs: 20
learning_rate: 0.002
backbone_rate: 0.2
frozen_levels: 1
frozen_statistics: true
weight_decay: 0.05
warmup_steps: 100
clip_gradient: 5
average: 0.999
harmony: true
refine: true
