/-! Two ways to reverse a list. `producer fill examples/Reverse.lean --model simulator` fills the holes. -/

namespace Reverse

def slow : List α → List α
  | [] => []
  | x :: xs => slow xs ++ [x]

def onto : List α → List α → List α
  | [], done => done
  | x :: xs, done => onto xs (x :: done)

def fast (xs : List α) : List α := onto xs []

theorem length_slow (xs : List α) : (slow xs).length = xs.length := by
  sorry

/-- Reversing twice changes nothing. -/
theorem fast_fast (xs : List α) : fast (fast xs) = xs := by
  sorry

end Reverse
