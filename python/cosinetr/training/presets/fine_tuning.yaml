# Laid over the preset when a run starts from a trained model.
epochs: null
learning_rate: 0.002
warmup_steps: 50
# Your lines may follow no edge, or the middle of a thin object.
refine: false
augment:
  # Your photos show how your camera sits.
  quarter_turn: 0
  roll: 0
