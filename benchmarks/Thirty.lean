/-!
Thirty small theorems in core Lean, for `lean_speed.py`. They were written before automation was tried on any.
There are six of each kind: arithmetic, logic, sums, lists, and trees and expressions.
-/

namespace Thirty

theorem odd_add_odd (a b : Nat) (ha : a % 2 = 1) (hb : b % 2 = 1) : (a + b) % 2 = 0 := by sorry
theorem square_of_sum (a b : Int) : (a + b) * (a + b) = a * a + 2 * a * b + b * b := by sorry
theorem even_product (n : Nat) : n * (n + 1) % 2 = 0 := by sorry
theorem square_mod_four (n : Nat) : n * n % 4 = 0 ∨ n * n % 4 = 1 := by sorry
theorem two_products (a b : Int) : 2 * a * b ≤ a * a + b * b := by sorry
theorem coins (n : Nat) (h : 8 ≤ n) : ∃ a b, n = 3 * a + 5 * b := by sorry

theorem de_morgan (p q : Prop) : ¬(p ∧ q) ↔ ¬p ∨ ¬q := by sorry
theorem peirce (p q : Prop) : ((p → q) → p) → p := by sorry
theorem swap_quantifiers (r : Nat → Nat → Prop) (h : ∃ x, ∀ y, r x y) : ∀ y, ∃ x, r x y := by sorry
theorem thrice (f : Bool → Bool) (b : Bool) : f (f (f b)) = f b := by sorry
theorem injective_of_inverse (f g : Nat → Nat) (h : ∀ x, g (f x) = x) (a b : Nat) (e : f a = f b) : a = b := by
  sorry
theorem cantor (f : Nat → Nat → Bool) : ∃ g, ∀ n, f n ≠ g := by sorry

def sum (f : Nat → Nat) : Nat → Nat
  | 0 => 0
  | n + 1 => sum f n + f n

def factorial : Nat → Nat
  | 0 => 1
  | n + 1 => (n + 1) * factorial n

def fib : Nat → Nat
  | 0 => 0
  | 1 => 1
  | n + 2 => fib (n + 1) + fib n

theorem sum_odd (n : Nat) : sum (fun k => 2 * k + 1) n = n * n := by sorry
theorem sum_powers (n : Nat) : sum (2 ^ ·) n + 1 = 2 ^ n := by sorry
theorem sum_cubes (n : Nat) : sum (· ^ 3) n = sum id n ^ 2 := by sorry
theorem factorial_pos (n : Nat) : 0 < factorial n := by sorry
theorem sum_fib (n : Nat) : sum fib n + 1 = fib (n + 1) := by sorry
theorem fib_add (m n : Nat) : fib (m + n + 1) = fib m * fib n + fib (m + 1) * fib (n + 1) := by sorry

def back : List α → List α
  | [] => []
  | x :: xs => back xs ++ [x]

def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

def put (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y then x :: y :: ys else y :: put x ys

theorem back_back (xs : List α) : back (back xs) = xs := by sorry
theorem total_append (xs ys : List Nat) : total (xs ++ ys) = total xs + total ys := by sorry
theorem le_total_of_mem (xs : List Nat) (x : Nat) (h : x ∈ xs) : x ≤ total xs := by sorry
theorem fold_total (xs : List Nat) : xs.foldl (· + ·) 0 = total xs := by sorry
theorem mem_put (x z : Nat) (ys : List Nat) : z ∈ put x ys ↔ z = x ∨ z ∈ ys := by sorry
theorem put_sorted (x : Nat) (ys : List Nat) (h : ys.Pairwise (· ≤ ·)) : (put x ys).Pairwise (· ≤ ·) := by sorry

inductive Tree | leaf | node (left : Tree) (value : Nat) (right : Tree)

def Tree.mirror : Tree → Tree
  | leaf => leaf
  | node l v r => node r.mirror v l.mirror

def Tree.values : Tree → List Nat
  | leaf => []
  | node l v r => l.values ++ v :: r.values

def Tree.height : Tree → Nat
  | leaf => 0
  | node l _ r => max l.height r.height + 1

inductive Term | number (n : Nat) | plus (a b : Term)

def Term.value : Term → Nat
  | number n => n
  | plus a b => a.value + b.value

def Term.code : Term → List (Option Nat)
  | number n => [some n]
  | plus a b => a.code ++ b.code ++ [none]

def run : List (Option Nat) → List Nat → List Nat
  | some n :: rest, stack => run rest (n :: stack)
  | none :: rest, b :: a :: stack => run rest ((a + b) :: stack)
  | _, stack => stack

theorem mirror_mirror (t : Tree) : t.mirror.mirror = t := by sorry
theorem values_mirror (t : Tree) : t.mirror.values = t.values.reverse := by sorry
theorem height_le_size (t : Tree) : t.height ≤ t.values.length := by sorry
theorem size_lt_power (t : Tree) : t.values.length < 2 ^ t.height := by sorry
theorem code_ne_nil (t : Term) : t.code ≠ [] := by sorry
theorem run_code (t : Term) : run t.code [] = [t.value] := by sorry

end Thirty
