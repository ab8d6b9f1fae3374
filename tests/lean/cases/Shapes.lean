/-! Holes in every place where one may stand. This `sorry` is only a word: ∀ 𝔸. -/
universe u

namespace Shapes

/-- A doc comment. -/
@[simp] theorem doubled (n : Nat) : n + n = 2 * n := by
  sorry

theorem term (a b : Nat) : a + b = b + a := sorry

theorem pair (a : Nat) : a ≤ a + 1 ∧ 0 < a + 1 := ⟨sorry, by sorry⟩

theorem steps (a b : Nat) (h : a < b) : a ≠ b ∧ a ≤ b := by
  have step : a + 1 ≤ b := by sorry -- a note
  constructor
  sorry
  · admit

theorem lined_up (a : Nat) : a ≤ a + 1 ∧ True := by
  constructor; sorry; trivial

theorem each (p : Bool) : (p || !p) = true := by
  cases p <;> sorry

theorem arms (n : Nat) : n - n = 0 := by
  induction n with
  | zero => sorry
  | succ n ih => sorry

theorem chain (a : Nat) : a + 0 ≤ a + 2 :=
  calc a + 0 = a := sorry
    _ ≤ a + 2 := by sorry

theorem chain_by (a : Nat) : a + 0 ≤ a + 2 := by
  calc a + 0 = a := by sorry
    _ ≤ a + 2 := sorry

section
variable {α : Type u} (xs : List α)

private theorem twice : xs.reverse.reverse = xs := by sorry

open List in
theorem opened : length (xs ++ xs) = 2 * length xs := by
  sorry
end

class Positive (n : Nat) : Prop where
  out : 0 < n

instance : Positive 3 where
  out := sorry

structure Even where
  n : Nat
  even : n % 2 = 0

instance : Inhabited Even where
  default := { n := 4, even := sorry }

example : 2 + 2 = 4 := by sorry

def halve (n : Nat) : Nat := if h : n < 2 then 0 else halve (n - 2) + 1
decreasing_by sorry

def secret : Nat := sorry

theorem about_secret : 0 < secret + 1 := by sorry

macro "later" : tactic => `(tactic| sorry)

theorem hidden : 1 = 1 := by later

theorem wrong (n : Nat) : n * n = n := by sorry

theorem rests : 2 * 2 = 2 := wrong 2

partial def spin (a : Array Nat) (h : a.size = 2) : Nat := if a[0]'(by sorry) = 0 then spin a h else 1

end Shapes
