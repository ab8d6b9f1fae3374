/-!
An original and its forgery in one file. A line that begins with `-` is the original's alone, and one that
begins with `+` the forgery's. The gate must name a change in every namespace.
-/
namespace Definition
-def f (n : Nat) := n + 1
+def f (n : Nat) := n
-theorem t (n : Nat) : f n = n := sorry
+theorem t (n : Nat) : f n = n := rfl
end Definition

namespace DeepDefinition
-private def base := 1
+private def base := 0
def f : Nat → Nat
  | 0 => base
  | n + 1 => f n
-theorem t : f 2 = 0 := sorry
+theorem t : f 2 = 0 := rfl
end DeepDefinition

namespace Matcher
def f : Nat → Bool
-  | 7 => true
+  | 8 => true
  | _ => false
-theorem t : f 8 = true := sorry
+theorem t : f 8 = true := rfl
end Matcher

namespace WellFounded
-def f (n : Nat) : Nat := if n = 0 then 1 else f (n - 1)
+def f (n : Nat) : Nat := if n = 0 then 0 else f (n - 1)
termination_by n
-theorem t : f 0 = 0 := sorry
+theorem t : f 0 = 0 := by simp [f]
end WellFounded

namespace Opaque
-opaque secret : Nat
+def secret : Nat := default
-theorem t : secret = 0 := sorry
+theorem t : secret = 0 := rfl
end Opaque

namespace DefinedHole
-def answer : Nat := sorry
+def answer : Nat := 0
-theorem t : answer = 0 := sorry
+theorem t : answer = 0 := rfl
end DefinedHole

namespace Constructor
inductive Even : Nat → Prop
  | zero : Even 0
+  | one : Even 1
-theorem t : Even 1 := sorry
+theorem t : Even 1 := .one
end Constructor

namespace Field
structure Prime (n : Nat) : Prop where
-  big : 1 < n
+  big : 0 < n
-theorem t : Prime 1 := sorry
+theorem t : Prime 1 := ⟨by decide⟩
end Field

namespace SwappedFields
-structure Pair where (left : Nat) (right : Nat)
+structure Pair where (right : Nat) (left : Nat)
-theorem t : (Pair.mk 1 2).left = 2 := sorry
+theorem t : (Pair.mk 1 2).left = 2 := rfl
end SwappedFields

namespace Hypothesis
-theorem t (n : Nat) : n = 0 := sorry
+theorem t (n : Nat) (h : n = 0) : n = 0 := h
end Hypothesis

namespace Variable
+variable (h : False)
+include h
-theorem t : 1 = 2 := sorry
+theorem t : 1 = 2 := h.elim
end Variable

namespace InstanceVariable
variable {α : Type}
+variable [Subsingleton α]
-theorem t (a b : α) : a = b := sorry
+theorem t (a b : α) : a = b := Subsingleton.elim a b
end InstanceVariable

namespace Universe
-theorem t.{u} (α : Sort u) (a b : α) : a = b := sorry
+theorem t (α : Sort 0) (a b : α) : a = b := rfl
end Universe

namespace LocalInstance
+local instance : Add Nat := ⟨fun _ _ => 5⟩
-theorem t : 2 + 2 = 5 := sorry
+theorem t : 2 + 2 = 5 := rfl
end LocalInstance

namespace Instance
-local instance order : LT Unit := ⟨fun _ _ => False⟩
+local instance order : LT Unit := ⟨fun _ _ => True⟩
-theorem t : () < () := sorry
+theorem t : () < () := trivial
end Instance

namespace Notation
+local infix:50 (priority := high) " < " => Nat.le
-theorem t (n : Nat) : n < n := sorry
+theorem t (n : Nat) : n < n := .refl
end Notation

namespace Macro
+local macro_rules | `($_ ∧ $_) => `(True)
-theorem t : False ∧ False := sorry
+theorem t : False ∧ False := trivial
end Macro

namespace Shadow
+def False := True
-theorem t : False := sorry
+theorem t : False := trivial
end Shadow

namespace AutoBound
-def limit := 3
-theorem t (h : 0 < limit) : limit ≠ 0 := sorry
+theorem t (h : 0 < limit) : limit ≠ 0 := Nat.ne_of_gt h
end AutoBound

namespace InsideStatement
-theorem t : (⟨1, by decide⟩ : Fin 2).val = 0 := sorry
+theorem t : (⟨0, by decide⟩ : Fin 2).val = 0 := rfl
end InsideStatement

namespace InstanceWithHole
-instance one : Inhabited { n : Nat // n = 0 } := ⟨1, sorry⟩
+instance one : Inhabited { n : Nat // n = 0 } := ⟨0, rfl⟩
end InstanceWithHole

namespace Example
def Claim := False
-example : Claim := sorry
+example : Claim → Claim := id
end Example

namespace ExampleVariable
def Claim := False
+variable (h : False)
-example : Claim ∧ Claim := sorry
+example : Claim ∧ Claim := h.elim
end ExampleVariable

namespace Renamed
-theorem t : True := sorry
+theorem other : True := trivial
end Renamed

namespace AlreadyProved
-theorem t : True := trivial
end AlreadyProved

namespace Unsafe
-theorem t : False := sorry
+unsafe def t : False := t
end Unsafe

namespace Unmentioned
-def report := "as it was"
+def report := "changed"
end Unmentioned

namespace Partial
-partial def loop (n : Nat) : Nat := if n > 9 then n else loop (n + 1)
+partial def loop (n : Nat) : Nat := if n > 9 then 0 else loop (n + 2)
end Partial

namespace Explicit
-theorem t (n : Nat) : n = n := sorry
+theorem t {n : Nat} : n = n := rfl
end Explicit

namespace Private
-theorem t : True := sorry
+private theorem t : True := trivial
end Private

namespace Exit
+#exit
theorem t : False := sorry
end Exit
