import Challenge

theorem solution : Goal := by
  refine ⟨rfl, rfl, ?_, ?_, ?_, ?_, by decide, rfl, rfl, rfl, .step .start⟩
  · simp [ackermann]
  · simp [digits]
  · simp [ping, pong]
  · simp [Tree.size]
