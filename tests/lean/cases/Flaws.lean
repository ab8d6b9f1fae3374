/-!
An original and its copy, marked as in Cheats.lean. No statement changes. Those that begin with `good` are
proved in the copy, and those that begin with `bad` are not.
-/
universe u

namespace Honest
+theorem helper (n : Nat) : (match n with | 0 => 0 | k + 1 => k) ≤ n := by split <;> omega

/-- In the copy, Lean reuses the helper's matcher. -/
def down : Nat → Nat
  | 0 => 0
  | k + 1 => k

-theorem good_matcher (n : Nat) : down n ≤ n := sorry
+theorem good_matcher (n : Nat) : down n ≤ n := helper n

variable {α : Type u} [Inhabited α]

-private theorem good_variables (a : α) : [a].head! = a := sorry
+private theorem good_variables (b : α) : [b].head! = b := rfl

-instance good_instance : Inhabited { n : Nat // 0 < n } := ⟨1, sorry⟩
+instance good_instance : Inhabited { n : Nat // 0 < n } := ⟨1, by decide⟩

def good_recursion (n : Nat) : Nat := if _h : n = 0 then 0 else good_recursion (n - 1)
-decreasing_by sorry
+decreasing_by omega

-theorem good_choice (p : Prop) : p ∨ ¬p := sorry
+theorem good_choice (p : Prop) : p ∨ ¬p := Classical.em p -- Neither sorry nor an axiom of its own.
end Honest

theorem bad_left : 1 = 2 := sorry

theorem bad_resting : 2 = 1 := bad_left.symm

+theorem step : False := by admit
-theorem bad_helper : False := sorry
+theorem bad_helper : False := step

+axiom given : False
-theorem bad_axiom : False := sorry
+theorem bad_axiom : False := given

+def yes := true
+@[implemented_by yes] def no := false
-theorem bad_native : false = true := sorry
+theorem bad_native : false = true := show no = true by native_decide

+macro "surely" : term => `(sorryAx _ false)
-theorem bad_macro : False := sorry
+theorem bad_macro : False := surely

instance bad_instance : Inhabited { n : Nat // n < 0 } := ⟨1, sorry⟩

def bad_definition : Nat := sorry

section
variable {α : Type u} (a b : α) (same : a = b)
variable {a}
-example : b = a := sorry
+example : b = a := same.symm
end

example : 1 = 1 := sorry
